/** "Run benchmark": asks what to measure, shows the cost, and opens the report. */

import { isDeepStrictEqual } from "node:util";
import { window, workspace } from "vscode";

import { CHOOSE_MODEL, confirm, MEND_MODEL, notify } from "../messages";
import type { Choice, Study } from "../protocol";
import type { Server } from "../server/server";
import { chosenModel, destination, type Model } from "../settings";
import { showFiles, showReport } from "./reports";

const DIALOG = { title: "Run benchmark", ignoreFocusOut: true };

const USUAL_METHODS = ["cot", "remind"];

const UNCONFINED = "Run unconfined";
const WITHOUT_BOUNDARY =
  "Run uses WebAssembly, and stops at a program that needs more. " +
  `With ${UNCONFINED}, code that the model wrote can reach your files and your network.`;

export async function runBenchmark(server: Server): Promise<void> {
  if (!workspace.isTrusted)
    throw new Error("A benchmark runs code, so it needs a trusted workspace.");
  const model = chosenModel();
  if (!model) {
    notify("information", "A benchmark measures a model, and none is chosen.", CHOOSE_MODEL);
    return;
  }
  const study = await askForStudy(server);
  if (!study || !(await server.prepareForBenchmark())) return;
  const estimate = await server.ask("remind.estimateStudy", study);
  if (!estimate) return;
  const detail = [estimate.message, destination(model)];
  if (estimate.noBoundary) detail.push(estimate.noBoundary, WITHOUT_BOUNDARY);
  const agreed = await confirm(
    "information",
    `Run the benchmark on ${model.name}?`,
    detail.join(" "),
    ...(estimate.noBoundary ? ["Run", UNCONFINED] : ["Run"]),
  );
  if (agreed) await runStudy(server, { ...study, unconfined: agreed === UNCONFINED }, model);
}

async function runStudy(server: Server, study: Study, model: Model): Promise<void> {
  // A notification's button can be pressed long after the user agreed to this model.
  if (!isDeepStrictEqual(model, chosenModel()))
    throw new Error(`This benchmark is for ${model.name}, which is no longer the chosen model.`);
  const outcome = await server.ask("remind.runStudy", study);
  if (!outcome) return;
  if (outcome.modelError) {
    notify("error", outcome.message, MEND_MODEL);
    return;
  }
  await showReport(outcome.report);
  const askAgain = () => runStudy(server, { ...study, askAgain: true }, model);
  notify(outcome.summary.complete ? "information" : "warning", outcome.message, {
    ...(outcome.canAskAgain && { "Ask again": askAgain }),
    "Show files": () => showFiles(outcome.report),
  });
}

async function askForStudy(server: Server): Promise<Study | undefined> {
  const choices = await server.ask("remind.studyChoices", {});
  const benchmark = choices && (await askForBenchmark(choices.benchmarks));
  if (!choices || !benchmark) return undefined;
  const methods = await window.showQuickPick(
    choices.methods.map(({ name, description }) => {
      return { label: name, description, picked: USUAL_METHODS.includes(name) };
    }),
    { ...DIALOG, placeHolder: "The methods to compare", canPickMany: true },
  );
  if (!methods?.length) return undefined;
  const size = await window.showInputBox({
    ...DIALOG,
    prompt: "How many problems? Leave it empty for all.",
    value: "10",
    validateInput: (text) =>
      /^\s*([1-9]\d{0,8})?\s*$/.test(text) ? undefined : "Give a whole number, from 1.",
  });
  if (size === undefined) return undefined;
  return { benchmark, methods: methods.map(({ label }) => label), size: Number(size) || undefined };
}

async function askForBenchmark(known: Choice[]): Promise<string | undefined> {
  const picked = await window.showQuickPick(
    [
      ...known.map(({ name, description }) => ({ label: name, description, browse: undefined })),
      { label: "A file…", browse: "file" },
      { label: "A folder…", browse: "folder" },
    ],
    { ...DIALOG, placeHolder: "The benchmark" },
  );
  if (!picked?.browse) return picked?.label;
  // On Windows and Linux, one dialog cannot take both files and folders.
  const paths = await window.showOpenDialog({
    title: "The benchmark",
    canSelectFiles: picked.browse === "file",
    canSelectFolders: picked.browse === "folder",
  });
  return paths?.[0]?.fsPath;
}
