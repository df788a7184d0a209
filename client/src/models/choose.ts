/** "Choose model" and "Forget API key". */

import { lm, ProgressLocation, type QuickPickItem, QuickPickItemKind, window } from "vscode";

import { log } from "../log";
import { messageOf, notify, withoutIcons, plainText } from "../messages";
import { baseUrl, destination, type Model, saveModel } from "../settings";
import { nameOf } from "./bridge";
import { addressProblem, listModels, originOf, type Preset, PRESETS } from "./endpoints";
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

async function askForEndpoint(preset: Preset, keys: Keys): Promise<Model | undefined> {
  const url = preset.hosted ? preset.baseUrl : await askForAddress(preset);
  if (!url) return undefined;
  const stored = await keys.get(url);
  const key = await askForKey(url, stored !== undefined);
  if (key === undefined) return undefined;
  const name = await askForName(url, key || stored);
  if (!name) return undefined;
  if (key) await keys.store(url, key);
  return { provider: "openai", name, baseUrl: url };
}

async function askForAddress(preset: Preset): Promise<string | undefined> {
  const url = await window.showInputBox({
    ...DIALOG,
    prompt: "The address that code will be sent to.",
    placeHolder: "https://example.com/v1",
    value: preset.baseUrl,
    validateInput: (text) => addressProblem(text.trim()),
  });
  return url?.trim();
}

async function askForKey(url: string, stored: boolean): Promise<string | undefined> {
  const empty = stored ? "to keep the stored one" : "if you have none";
  const key = await window.showInputBox({
    ...DIALOG,
    prompt: `The API key for ${originOf(url) ?? url} alone. Leave it empty ${empty}.`,
    password: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : "A key has only ASCII characters, and no spaces.",
  });
  return key?.trim();
}

async function askForName(url: string, key: string | undefined): Promise<string | undefined> {
  let prompt = "The model's name.";
  try {
    const names = await window.withProgress(
      { location: ProgressLocation.Notification, title: "Asking the endpoint for its models" },
      () => listModels(url, key),
    );
    if (names.length > 0) {
      const items = names.map((name) => ({ label: withoutIcons(name), name }));
      const picked = await window.showQuickPick([...items, { label: "Another…", name: "" }], {
        ...DIALOG,
        placeHolder: "The endpoint's models",
      });
      if (picked?.name !== "") return picked?.name;
    }
  } catch (error) {
    log.warn(`No list of models from ${url}: ${messageOf(error)}`);
    prompt += plainText(` The endpoint did not list its models: ${messageOf(error)}.`);
  }
  return (await window.showInputBox({ ...DIALOG, prompt }))?.trim();
}
