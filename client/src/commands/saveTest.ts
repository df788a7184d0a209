/** "Save as test". The server adds the case to a buffer, and only the editor can save that. */

import { basename } from "node:path";
import { Uri, ViewColumn, workspace } from "vscode";

import { openUntitled } from "../editors";
import { notify } from "../messages";
import type { AddedTest, ResultReference } from "../protocol";
import type { Server } from "../server/server";

export async function saveAsTest(server: Server, result: ResultReference): Promise<void> {
  await finishSaving(await server.ask("remind.saveAsTest", result));
}

export async function finishSaving(test: AddedTest | null): Promise<void> {
  if (!test) return;
  if (!test.uri) return openUntitled(test.code, ViewColumn.Beside);
  const document = await workspace.openTextDocument(Uri.parse(test.uri));
  if (document.isDirty && !(await document.save()))
    throw new Error(`The test is in ${basename(document.fileName)}, which could not be saved.`);
  offerToSave(test.sources);
}

/** The result is that of the buffers, but pytest reads the files. */
function offerToSave(sources: string[]): void {
  const unsaved = workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && sources.includes(uri.toString()),
  );
  if (unsaved.length === 0) return;
  const names = unsaved.map(({ fileName }) => basename(fileName)).join(", ");
  notify("warning", `The test is saved, but pytest will not see your changes to ${names}.`, {
    "Save changes": () => Promise.all(unsaved.map((document) => document.save())),
  });
}
