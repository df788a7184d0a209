/** What the user has set. A workspace has no say in where code goes or which program starts. */

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ConfigurationTarget, workspace } from "vscode";

import type { Engines } from "./engine";
import { OPENAI_URL, originOf } from "./models/endpoints";
import type { Keys } from "./models/keys";
import { selectedPythons } from "./selectedPython";

export type Model =
  { provider: "openai"; name: string; baseUrl: string } | { provider: "vscode"; name: string };

type PythonSetting = "interpreter" | "basePython" | "serverPython";

const PASSED_ON = [
  "rounds",
  "cache",
  "predictLens",
  "riskLens",
  "riskThreshold",
  "inlayHints",
  "liveResults",
  "liveDelay",
];

function userSetting(name: PythonSetting | "provider" | "model" | "baseUrl" | "method"): string {
  const value = workspace.getConfiguration("remind").inspect(name)?.globalValue;
  return typeof value === "string" ? value.trim() : "";
}

function expandHome(path: string): string {
  return /^~[/\\]/.test(path) ? join(homedir(), path.slice(2)) : path;
}

export function pythonSetting(name: PythonSetting): string {
  return expandHome(userSetting(name));
}

export function baseUrl(): string {
  return userSetting("baseUrl") || process.env.OPENAI_BASE_URL || OPENAI_URL;
}

export function chosenModel(): Model | undefined {
  const provider = userSetting("provider") || "openai";
  const name = userSetting("model") || process.env.REMIND_MODEL;
  if (name && provider === "openai") return { provider, name, baseUrl: baseUrl() };
  if (name && provider === "vscode") return { provider, name };
  return undefined;
}

export async function saveModel(model: Model | undefined): Promise<void> {
  const save = (name: string, value: string | undefined) =>
    workspace.getConfiguration("remind").update(name, value, ConfigurationTarget.Global);
  // Settings are written one by one, and no half-written choice may receive code.
  await save("provider", "none");
  if (!model) return;
  if (model.provider === "openai") await save("baseUrl", model.baseUrl);
  await save("model", model.name);
  await save("provider", model.provider);
}

/** The method's name, or nothing for the server's default. */
export function method(): string | undefined {
  if (userSetting("method") === "evaluate" || !chosenModel()) return "evaluate";
  const name = workspace.getConfiguration("remind").get<string>("method");
  return name === "auto" ? undefined : name;
}

/** Where a prediction sends code, in a sentence. */
export function destination(model: Model | undefined): string {
  if (!model) return "Calls are evaluated here. No code leaves this machine.";
  return model.provider === "vscode"
    ? `Code is sent to the provider of ${model.name}, through VS Code.`
    : `Code is sent to ${originOf(model.baseUrl) ?? model.baseUrl}.`;
}

function riskProfile(): string | undefined {
  const path = workspace.getConfiguration("remind").get("riskProfile");
  if (typeof path !== "string" || !path) return undefined;
  return resolve(workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir(), expandHome(path));
}

/** Every setting of the server. `null` resets one, whereas one that is left out would be kept. */
export async function serverSettings(
  keys: Keys,
  engines: Engines,
): Promise<Record<string, unknown>> {
  const settings = workspace.getConfiguration("remind");
  const model = chosenModel();
  const endpoint = model?.provider === "openai" ? model.baseUrl : undefined;
  return {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, settings.get(name)])),
    provider: model?.provider ?? null,
    model: model?.name ?? null,
    method: method() ?? null,
    riskProfile: riskProfile() ?? null,
    interpreter: pythonSetting("interpreter"),
    selectedPythons: await selectedPythons(),
    engine: engines.chosen,
    trusted: workspace.isTrusted,
    uiCommands: true,
    baseUrl: endpoint ?? null,
    apiKey: (endpoint && (await keys.get(endpoint))) ?? null,
  };
}
