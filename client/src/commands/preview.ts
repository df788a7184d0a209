/** "Show what would be sent": the first request to the model, as a read-only document. */

import { ViewColumn, window } from "vscode";

import { notify } from "../messages";
import type { Place } from "../protocol";
import type { ReadOnlyTexts } from "../readOnlyTexts";
import type { Server } from "../server/server";
import { askForCall } from "./call";

export async function previewContext(
  server: Server,
  texts: ReadOnlyTexts,
  place: Place,
): Promise<void> {
  const call = await askForCall(server, place);
  const preview = call && (await server.ask("remind.previewContext", { ...place, call }));
  if (!preview) return;
  const uri = texts.add("What would be sent", preview.text);
  await window.showTextDocument(uri, { viewColumn: ViewColumn.Beside });
  const { files, destination, notes } = preview;
  const summary = `This holds code from ${files.join(", ")}. It would go to: ${destination}.`;
  notify("information", [summary, ...notes].join(" "));
}
