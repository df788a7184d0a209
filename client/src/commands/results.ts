/** What can be done with a result. */

import { Uri, window, workspace } from "vscode";

import { reveal } from "../editors";
import { notify } from "../messages";
import type { ResultReference } from "../protocol";
import type { Server } from "../server/server";

export async function runAndCompare(server: Server, result: ResultReference): Promise<void> {
  if (!workspace.isTrusted) throw new Error("ReMind runs code only in a trusted workspace.");
  const comparison = await server.ask("remind.runAndCompare", result);
  if (!comparison) return;
  const { agrees, message, difference } = comparison;
  if (difference?.location) await reveal(difference.location);
  notify(agrees === false ? "warning" : "information", message);
}

export async function keepInProject(server: Server, result: ResultReference): Promise<void> {
  const unsaved = workspace.textDocuments.some(
    ({ uri, isDirty }) => isDirty && uri.path.endsWith("/pyproject.toml"),
  );
  if (unsaved) throw new Error("Save pyproject.toml first: it has changes of yours.");
  const kept = await server.ask("remind.keepInProject", result);
  if (!kept) return;
  const show = () => window.showTextDocument(Uri.parse(kept.uri));
  notify("information", kept.message, { "Open pyproject.toml": show });
}
