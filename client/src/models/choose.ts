/** "Choose model" and "Forget API key". */

import { lm, ProgressLocation, type QuickPickItem, QuickPickItemKind, window } from "vscode";

import { log } from "../log";
import { messageOf, notify, withoutIcons, plainText } from "../messages";
import { baseUrl, destination, type Model, saveModel } from "../settings";
import { nameOf } from "./bridge";
import {
  addressProblem,
  KeyRefused,
  listModels,
  OPENAI_URL,
  originOf,
  type Preset,
  PRESETS,
  tryKey,
} from "./endpoints";
import type { Keys } from "./keys";

const DIALOG = { title: "Choose model", ignoreFocusOut: true };

const OTHER: Preset = { name: "Another endpoint", baseUrl: "", hosted: false };

interface Source extends QuickPickItem {
  preset?: Preset;
  model?: Model;
}

export async function chooseModel(keys: Keys): Promise<void> {
  const source = await window.showQuickPick(sources(), {
    ...DIALOG,
    placeHolder: "Code is sent only when you ask for a prediction",
  });
  if (!source) return;
  const model = source.preset ? await askForEndpoint(source.preset, keys) : source.model;
  if (source.preset && !model) return;
  await saveModel(model);
  notify("information", `ReMind uses ${model?.name ?? "no model"}. ${destination(model)}`);
}

export async function forgetKey(keys: Keys): Promise<void> {
  const url = baseUrl();
  const stored = await keys.get(url);
  await keys.forget(url);
  const origin = originOf(url) ?? url;
  notify("information", `ReMind ${stored ? "forgot the" : "has no"} key for ${origin}.`);
}

async function sources(): Promise<Source[]> {
  const builtIn = (await lm.selectChatModels()).map((chat): Source => {
    const model: Model = { provider: "vscode", name: nameOf(chat) };
    return { label: withoutIcons(chat.name), detail: destination(model), model };
  });
  return [
    { label: "No model", detail: destination(undefined) },
    { label: "In VS Code, with no key", kind: QuickPickItemKind.Separator },
    ...builtIn,
    { label: "OpenAI-compatible", kind: QuickPickItemKind.Separator },
    ...[...PRESETS, OTHER].map((preset) => ({
      label: preset.name,
      detail: `Code is sent to ${originOf(preset.baseUrl) ?? "the address that you give"}.`,
      preset,
    })),
  ];
}

/** Nothing is stored until the last question is answered, and a refused key never is. */
async function askForEndpoint(preset: Preset, keys: Keys): Promise<Model | undefined> {
  const url = preset.hosted ? preset.baseUrl : await askForAddress(preset);
  if (!url) return undefined;
  const stored = await keys.get(url);
  let refusal = "";
  for (;;) {
    const typed = await askForKey(url, stored !== undefined, refusal);
    if (typed === undefined) return undefined;
    const key = typed || stored;
    try {
      const name = await askForName(url, key ?? environmentKey(url));
      if (!name) return undefined;
      if (stored && typed && typed !== stored) await checkReplacement(url, typed, name);
      if (typed) await keys.store(url, typed);
      return { provider: "openai", name, baseUrl: url };
    } catch (error) {
      if (!(error instanceof KeyRefused)) throw error;
      const problem = key ? `refused ${typed ? "that" : "the stored"} key` : "needs a key";
      refusal = `The endpoint ${problem}: ${error.message}.`;
      log.warn(`${originOf(url) ?? ""}: ${refusal}`);
    }
  }
}

/** The key that the server uses where none is stored. It is for the environment's endpoint. */
function environmentKey(url: string): string | undefined {
  const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
  const isItsOwn = originOf(url) === originOf(OPENAI_BASE_URL?.trim() || OPENAI_URL);
  return isItsOwn ? OPENAI_API_KEY?.trim() : undefined;
}

async function askForAddress(preset: Preset): Promise<string | undefined> {
  const url = await window.showInputBox({
    ...DIALOG,
    prompt: "The address that code will be sent to.",
    placeHolder: "https://example.com/v1",
    value: offeredAddress(preset),
    validateInput: (text) => addressProblem(text.trim()),
  });
  return url?.trim();
}

/** The present address, unless it is plainly another server's than the preset's. */
function offeredAddress(preset: Preset): string {
  const present = baseUrl();
  if (present === OPENAI_URL || addressProblem(present)) return preset.baseUrl;
  const fits = !preset.baseUrl || new URL(preset.baseUrl).port === new URL(present).port;
  return fits ? present : preset.baseUrl;
}

async function askForKey(
  url: string,
  stored: boolean,
  refusal: string,
): Promise<string | undefined> {
  const empty = stored ? "to keep the stored one" : "if you have none";
  const question = `The API key for ${originOf(url) ?? url} alone. Leave it empty ${empty}.`;
  const key = await window.showInputBox({
    ...DIALOG,
    prompt: `${refusal} ${question}`.trim(),
    password: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : "A key has only ASCII characters, and no spaces.",
  });
  return key?.trim();
}

/** Throws `KeyRefused`. */
async function askForName(url: string, key: string | undefined): Promise<string | undefined> {
  let prompt = "The model's name.";
  try {
    const names = await waitFor("Asking the endpoint for its models", listModels(url, key));
    if (names.length > 0) {
      const items = names.map((name) => ({ label: withoutIcons(name), name }));
      const picked = await window.showQuickPick([...items, { label: "Another…", name: "" }], {
        ...DIALOG,
        placeHolder: "The endpoint's models",
      });
      if (picked?.name !== "") return picked?.name;
    }
  } catch (error) {
    if (error instanceof KeyRefused) throw error;
    log.warn(`No list of models from ${originOf(url) ?? ""}: ${messageOf(error)}`);
    prompt += plainText(` The endpoint did not list its models: ${messageOf(error)}.`);
  }
  return (await window.showInputBox({ ...DIALOG, prompt }))?.trim();
}

/** Throws `KeyRefused`. Any other failure says nothing of the key. */
async function checkReplacement(url: string, key: string, model: string): Promise<void> {
  try {
    await waitFor("Trying the new key", tryKey(url, key, model));
  } catch (error) {
    if (error instanceof KeyRefused) throw error;
    log.warn(`The new key could not be tried: ${messageOf(error)}`);
  }
}

function waitFor<T>(title: string, work: Promise<T>): Thenable<T> {
  return window.withProgress({ location: ProgressLocation.Notification, title }, () => work);
}
