/** The commands that make predictions. The server puts each result in its lens. */

import { commands, window, workspace } from "vscode";

import { reveal } from "../editors";
import { type Actions, CHOOSE_MODEL, MEND_MODEL, notify } from "../messages";
import type { Place, Prediction, Question, ResultReference } from "../protocol";
import type { Server } from "../server/server";
import { chosenModel } from "../settings";
import { askForCall } from "./call";

export async function predict(
  server: Server,
  place: Place,
  { suggest = false } = {},
): Promise<void> {
  const call = await askForCall(server, place, { suggest });
  if (call) await predictCall(server, { ...place, call });
}

/** Predicts a call that is known already, as the lens that asks the model again does. */
export async function predictCall(server: Server, asked: Question): Promise<void> {
  const prediction = await server.ask("remind.predict", asked);
  const reads = /\binput\(|\bstdin\b/.test(prediction?.needs?.expression ?? "");
  explain(prediction, reads ? { "Give input": () => predictWithInput(server, asked) } : undefined);
}

export function predictScript(server: Server, { uri }: Place): Promise<void> {
  return predictWithInput(server, { uri });
}

async function predictWithInput(server: Server, asked: Question): Promise<void> {
  const typed = await window.showInputBox({
    title: "Standard input",
    prompt: "What the code reads, if anything. Write \\n between lines, and \\\\ for a backslash.",
    ignoreFocusOut: true,
  });
  if (typed === undefined) return;
  const lines = typed.replace(/\\([n\\])/g, (_, letter: string) =>
    letter === "n" ? "\n" : letter,
  );
  const stdin = lines && !lines.endsWith("\n") ? `${lines}\n` : lines;
  explain(await server.ask("remind.predict", { ...asked, stdin }));
}

export async function giveSetup(server: Server, result: ResultReference): Promise<void> {
  const present = await server.ask("remind.describeCall", result);
  if (!present) return;
  const typed = await window.showInputBox({
    title: "Set-up",
    prompt: "Python statements that run before the file is imported. Write ; between them.",
    placeHolder: "from app import create_app; create_app().app_context().push()",
    value: present.setup.join("; "),
    ignoreFocusOut: true,
  });
  if (typed === undefined) return;
  await predictCall(server, { uri: present.uri, call: present.call, setup: [typed] });
}

export async function predictDoctests(server: Server, place: Place): Promise<void> {
  const doctests = await server.ask("remind.predictDoctests", place);
  if (!doctests) return;
  const location = doctests.examples.find(({ agrees }) => agrees === false)?.location;
  if (doctests.modelError) notify("error", doctests.modelError, MEND_MODEL);
  else if (location)
    notify("warning", doctests.message, { "Go to example": () => reveal(location) });
  else notify("information", doctests.message);
}

/** Says why there is no answer, and offers a way on. An answer needs no message. */
export function explain(prediction: Prediction | null, ways?: Actions): void {
  if (prediction?.model_error || prediction?.status === "failed") {
    notify("error", prediction.model_error ?? prediction.reason ?? prediction.title, MEND_MODEL);
  } else if (prediction?.status === "undecided") {
    const text = [prediction.reason ?? prediction.title, ...prediction.notes].join(" ");
    notify("information", text, { ...guarded(prediction), ...(ways ?? nextSteps(prediction)) });
  }
}

function guarded({ offersGuarded }: Prediction): Actions {
  if (!offersGuarded || !workspace.isTrusted) return {};
  return { "Use installed packages…": () => commands.executeCommand("remind.ui.offerGuarded") };
}

function nextSteps({ id, needs }: Prediction): Actions {
  if (!needs) return {};
  const argument = { id, expression: needs.expression, value: "" };
  return {
    "Assume a value": () => commands.executeCommand("remind.ui.assume", argument),
    ...(chosenModel() ? {} : CHOOSE_MODEL),
  };
}
