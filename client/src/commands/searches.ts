/** Finds an input for a line, and compares with the last commit. The server shows what it finds. */

import { commands, window } from "vscode";

import { placeOf, reveal } from "../editors";
import { type Actions, notify } from "../messages";
import type { Place, Question } from "../protocol";
import type { ReadOnlyTexts } from "../readOnlyTexts";
import type { Server } from "../server/server";
import { finishSaving, saveAsTest } from "./saveTest";

export async function reachLine(server: Server, place: Place): Promise<void> {
  const found = await server.ask("remind.reachLine", place);
  if (!found) return;
  const run = (name: string) => () => commands.executeCommand(`remind.ui.${name}`, found);
  const actions = { "Show trace": run("showTrace"), "Save as test": run("saveAsTest") };
  notify(found.id ? "information" : "warning", found.message, found.id ? actions : {});
}

export async function saveCall(server: Server, asked: Question): Promise<void> {
  const prediction = await server.ask("remind.predict", { ...asked, method: "evaluate" });
  if (prediction) await saveAsTest(server, { id: prediction.id });
}

/** A code action names one function. From the palette, the whole workspace is compared. */
export async function compareWithCommit(
  server: Server,
  texts: ReadOnlyTexts,
  argument: unknown,
): Promise<void> {
  const active = window.activeTextEditor?.document;
  const inView = active?.languageId === "python" && active.uri.scheme === "file";
  const whole = inView ? { uri: active.uri.toString() } : {};
  const isPlace = argument instanceof Object && "position" in argument;
  const found = await server.ask("remind.compareWithCommit", isPlace ? placeOf(argument) : whole);
  if (!found) return;
  const [first] = found.differences;
  const actions: Actions = {};
  if (first) {
    // Selecting the line would let the next key replace it.
    const { uri, range } = first.location;
    await reveal({ uri, range: { start: range.start, end: range.start } });
    actions["Show both traces"] = () => showDifference(server, texts, first);
  }
  if (found.functions.length > 0) {
    actions["Show report"] = () => window.showTextDocument(texts.add("Comparison", found.report));
  }
  notify(first ? "warning" : "information", found.message, actions);
}

export async function showDifference(
  server: Server,
  texts: ReadOnlyTexts,
  { id }: { id: string },
): Promise<void> {
  const traces = await server.ask("remind.showDifference", { id });
  if (!traces) return;
  const sides = [texts.add("Last commit", traces.before), texts.add("Now", traces.after)];
  // Closing the file, as a preview that takes its place would, loses its results.
  await commands.executeCommand("workbench.action.keepEditor");
  await commands.executeCommand("vscode.diff", ...sides, "Traces: last commit ↔ now");
}

export async function saveDifference(
  server: Server,
  asked: { id: string; expecting: string },
): Promise<void> {
  await finishSaving(await server.ask("remind.saveDifference", asked));
}
