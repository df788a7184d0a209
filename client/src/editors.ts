/** Between the protocol's places and the editors on the screen. */

import {
  NotebookRange,
  Range,
  type TextEditor,
  TextEditorRevealType,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";

import type { Location, Place, ResultReference } from "./protocol";

/** Lenses and code actions pass a place. The palette passes nothing, and menus pass a `Uri`. */
export function placeOf(argument: unknown): Place {
  if (argument instanceof Object && "position" in argument) return argument as Place;
  const editor = window.activeTextEditor;
  if (editor?.document.languageId !== "python") {
    throw new Error("Put the cursor in a Python function first.");
  }
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

export function resultOf(argument: unknown): ResultReference {
  if (argument instanceof Object && "id" in argument) return { id: String(argument.id) };
  return placeOf(argument);
}

/** Selects a location in its editor, and leaves the keyboard focus where it is. */
export async function reveal({ uri, range: { start, end } }: Location): Promise<void> {
  const range = new Range(start.line, start.character, end.line, end.character);
  const target = Uri.parse(uri);
  revealCell(target);
  const editor = await window.showTextDocument(target, {
    viewColumn: visibleEditor(target)?.viewColumn ?? ViewColumn.One,
    preserveFocus: true,
    // A preview would close the one before it, and a closed file loses its results.
    preview: false,
    selection: range,
  });
  editor.revealRange(range, TextEditorRevealType.InCenterIfOutsideViewport);
}

function visibleEditor(uri: Uri): TextEditor | undefined {
  return window.visibleTextEditors.find(({ document }) => same(document.uri, uri));
}

function revealCell(uri: Uri): void {
  for (const editor of window.visibleNotebookEditors) {
    const cell = editor.notebook.getCells().find(({ document }) => same(document.uri, uri));
    if (cell) editor.revealRange(new NotebookRange(cell.index, cell.index + 1));
  }
}

function same(a: Uri, b: Uri): boolean {
  return a.toString() === b.toString();
}

export async function openUntitled(content: string, viewColumn?: ViewColumn): Promise<void> {
  const document = await workspace.openTextDocument({ language: "python", content });
  await window.showTextDocument(document, viewColumn);
}
