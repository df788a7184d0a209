/** Asks for a call: offers those that the server has found, and checks one as it is typed. */

import {
  CancellationTokenSource,
  commands,
  InputBoxValidationSeverity,
  type QuickPickItem,
  ThemeIcon,
  window,
} from "vscode";

import { notify, notifyFailure, plainText, withoutIcons } from "../messages";
import type { Offer, Place, Suggestions } from "../protocol";
import type { Server } from "../server/server";

/** What is wrong with typed text, and the call that it stands for. */
type Check = (typed: string) => Promise<{ error: string | null; call: string }>;

interface CallItem extends QuickPickItem {
  call: string;
  complete?: boolean;
}

interface Picked {
  call: string;
  edit: boolean;
}

const EDIT = { iconPath: new ThemeIcon("edit"), tooltip: "Edit this call" };
const FORGET = { iconPath: new ThemeIcon("trash"), tooltip: "Forget this call" };
const SAVE = { iconPath: new ThemeIcon("beaker"), tooltip: "Save as test" };

const SUGGEST: CallItem = {
  label: "$(search) Suggest inputs",
  description: "find calls that cover its branches",
  call: "",
};

/** With `suggest`, the search for inputs starts at once. */
export async function askForCall(
  server: Server,
  place: Place,
  { suggest = false } = {},
): Promise<string | undefined> {
  const offer = await server.ask("remind.offerCalls", place);
  if (!offer) return undefined;
  const check: Check = async (call) =>
    (await server.ask("remind.validateCall", { ...place, call })) ?? { error: null, call };
  const picked = await pickCall(server, place, offer, check, suggest);
  if (!picked) return undefined;
  if (picked.edit || (await check(picked.call)).error) return editCall(offer, picked.call, check);
  return picked.call;
}

function foundItem({ call, answer, status }: Suggestions["calls"][number]): CallItem {
  const buttons = status === "undecided" ? [EDIT] : [EDIT, SAVE];
  return { label: withoutIcons(call), description: withoutIcons(answer), buttons, call };
}

function itemOf({ call, origin, complete, file, assume = {} }: Offer["calls"][number]): CallItem {
  const values = Object.entries(assume).map(([expression, value]) => `${expression} = ${value}`);
  return {
    label: withoutIcons(call),
    description: withoutIcons([file ?? origin, ...values].join(" · ")),
    buttons: origin === "earlier" ? [EDIT, FORGET] : [EDIT],
    call,
    complete,
  };
}

function pickCall(
  server: Server,
  place: Place,
  offer: Offer,
  check: Check,
  suggestsAtOnce: boolean,
): Promise<Picked | undefined> {
  // The first row is one that gives an answer with no typing.
  const known = offer.calls.map(itemOf);
  let offered = known[0]?.complete ? [...known, SUGGEST] : [SUGGEST, ...known];
  const closed = new CancellationTokenSource();
  const picker = window.createQuickPick<CallItem>();
  picker.title = withoutIcons(offer.signature);
  picker.placeholder = "Pick a call, or type one, or just its arguments";
  picker.items = offered;

  const showTyped = (call: string, meant = call, problem: string | null = null) => {
    const detail = problem ? `$(error) ${withoutIcons(plainText(problem))}` : undefined;
    const typed = { label: withoutIcons(meant), description: "typed", detail, alwaysShow: true };
    const others = offered.filter((item) => item.call !== call);
    picker.items = call.trim() ? [{ ...typed, call }, ...others] : offered;
  };
  picker.onDidChangeValue(async (typed) => {
    showTyped(typed);
    const { error, call } = await check(typed);
    if (picker.value === typed && (error || call !== typed.trim())) showTyped(typed, call, error);
  });

  const suggest = async () => {
    // The button that cancels the search is in a notification, outside the picker.
    picker.busy = picker.ignoreFocusOut = true;
    picker.value = "";
    showTyped("");
    const found = await server.ask("remind.suggestInputs", place, closed.token);
    if (closed.token.isCancellationRequested) return;
    picker.busy = false;
    if (!found) return;
    const items = found.calls.map(foundItem);
    const isNew = (item: CallItem) => items.every(({ call }) => call !== item.call);
    offered = [...items, ...offered.filter((item) => item !== SUGGEST && isNew(item))];
    picker.placeholder = plainText(found.message);
    showTyped(picker.value);
    if (items.length === 0) notify("warning", found.message);
  };

  return new Promise<Picked | undefined>((resolve, reject) => {
    picker.onDidAccept(() => {
      const item = offered.find((item) => item === picker.selectedItems[0]);
      if (item !== SUGGEST) {
        resolve({ call: item?.call ?? picker.value, edit: item?.complete === false });
      } else if (!picker.busy) suggest().catch(reject);
    });
    picker.onDidTriggerItemButton(({ item, button }) => {
      const asked = { ...place, call: item.call };
      if (button === FORGET) {
        server.ask("remind.forgetCall", asked).catch(notifyFailure);
        offered = offered.filter((other) => other !== item);
        showTyped(picker.value);
      } else if (button === SAVE) {
        resolve(undefined);
        void commands.executeCommand("remind.ui.saveCall", asked);
      } else resolve({ call: item.call, edit: true });
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    if (suggestsAtOnce) suggest().catch(reject);
  }).finally(() => {
    closed.cancel();
    picker.dispose();
  });
}

/** The arguments of a plain call. In `Stack(items=...).pop()`, the first gap. */
function toTypeOver(call: string): [number, number] | undefined {
  const plain = /^([\w.]+\()[^()]*\)$/.exec(call)?.[1];
  if (plain) return [plain.length, call.length - 1];
  const gap = call.indexOf("...");
  return gap < 0 ? undefined : [gap, gap + 3];
}

function editCall(offer: Offer, call: string, check: Check): Thenable<string | undefined> {
  return window.showInputBox({
    title: withoutIcons(offer.signature),
    prompt: "The call as a Python expression, or just its arguments.",
    value: call,
    valueSelection: toTypeOver(call),
    ignoreFocusOut: true,
    async validateInput(text) {
      const { error, call } = await check(text);
      if (error) return plainText(error);
      if (call === text.trim()) return undefined;
      const message = plainText(`This calls ${call}`);
      return { message, severity: InputBoxValidationSeverity.Info };
    },
  });
}
