/** Asks for a call: offers those that the server has found, and checks one as it is typed. */

import { InputBoxValidationSeverity, type QuickPickItem, ThemeIcon, window } from "vscode";

import { notifyFailure, plainText, withoutIcons } from "../messages";
import type { Offer, Place } from "../protocol";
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

export async function askForCall(server: Server, place: Place): Promise<string | undefined> {
  const offer = await server.ask("remind.offerCalls", place);
  if (!offer) return undefined;
  const check: Check = async (call) =>
    (await server.ask("remind.validateCall", { ...place, call })) ?? { error: null, call };
  const forget = (call: string) =>
    void server.ask("remind.forgetCall", { ...place, call }).catch(notifyFailure);
  const picked = offer.calls.some(({ origin }) => origin !== "template")
    ? await pickCall(offer, check, forget)
    : { call: offer.calls[0]?.call ?? `${offer.function}()`, edit: true };
  if (!picked) return undefined;
  if (picked.edit || (await check(picked.call)).error) return editCall(offer, picked.call, check);
  return picked.call;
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
  offer: Offer,
  check: Check,
  forget: (call: string) => void,
): Promise<Picked | undefined> {
  let offered = offer.calls.map(itemOf);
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

  return new Promise<Picked | undefined>((resolve) => {
    picker.onDidAccept(() => {
      const item = offered.find((item) => item === picker.selectedItems[0]);
      resolve({ call: item?.call ?? picker.value, edit: item?.complete === false });
    });
    picker.onDidTriggerItemButton(({ item, button }) => {
      if (button === FORGET) {
        forget(item.call);
        offered = offered.filter((other) => other !== item);
        showTyped(picker.value);
      } else resolve({ call: item.call, edit: true });
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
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
