/** Asks for a call: offers those that the server has found, and checks one as it is typed. */

import { type QuickPickItem, ThemeIcon, window } from "vscode";

import { withoutIcons, plainText } from "../messages";
import type { Offer, Place } from "../protocol";
import type { Server } from "../server/server";

type Check = (call: string) => Promise<string | undefined>;

interface CallItem extends QuickPickItem {
  call: string;
  complete?: boolean;
}

interface Picked {
  call: string;
  edit: boolean;
}

const EDIT = { iconPath: new ThemeIcon("edit"), tooltip: "Edit this call" };

export async function askForCall(server: Server, place: Place): Promise<string | undefined> {
  const offer = await server.ask("remind.offerCalls", place);
  if (!offer) return undefined;
  const check: Check = async (call) => {
    const verdict = await server.ask("remind.validateCall", { uri: place.uri, call });
    return verdict?.error ?? undefined;
  };
  const picked = offer.calls.some(({ origin }) => origin !== "template")
    ? await pickCall(offer, check)
    : { call: offer.calls[0]?.call ?? `${offer.function}()`, edit: true };
  if (!picked) return undefined;
  if (picked.edit || (await check(picked.call))) return editCall(offer, picked.call, check);
  return picked.call;
}

function pickCall(offer: Offer, check: Check): Promise<Picked | undefined> {
  const offered = offer.calls.map(({ call, origin, complete }): CallItem => {
    return { label: withoutIcons(call), description: origin, buttons: [EDIT], call, complete };
  });
  const picker = window.createQuickPick<CallItem>();
  picker.title = withoutIcons(offer.signature);
  picker.placeholder = "Pick a call, or type one";
  picker.items = offered;

  const showTyped = (call: string, problem?: string) => {
    const detail = problem && `$(error) ${withoutIcons(problem)}`;
    const typed = { label: withoutIcons(call), description: "typed", detail, alwaysShow: true };
    const others = offered.filter((item) => item.call !== call);
    picker.items = call.trim() ? [{ ...typed, call }, ...others] : offered;
  };
  picker.onDidChangeValue(async (call) => {
    showTyped(call);
    const problem = await check(call);
    if (problem && picker.value === call) showTyped(call, problem);
  });

  return new Promise<Picked | undefined>((resolve) => {
    picker.onDidAccept(() => {
      const item = offered.find((item) => item === picker.selectedItems[0]);
      resolve({ call: item?.call ?? picker.value, edit: item?.complete === false });
    });
    picker.onDidTriggerItemButton(({ item }) => resolve({ call: item.call, edit: true }));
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
    prompt: "The call, as a Python expression.",
    value: call,
    valueSelection: toTypeOver(call),
    ignoreFocusOut: true,
    async validateInput(text) {
      const problem = await check(text);
      return problem && plainText(problem);
    },
  });
}
