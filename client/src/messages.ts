/**
 * Every notification and dialog is shown here, which ESLint enforces. Their text may quote code or
 * a model, so it must not turn into links or icons.
 */

import { commands, window } from "vscode";

import { log } from "./log";

/** The title of each button, and what it does. */
export type Actions = Record<string, () => unknown>;

export const SHOW_LOG: Actions = { "Show log": () => commands.executeCommand("remind.ui.showLog") };

export const CHOOSE_MODEL: Actions = {
  "Choose model": () => commands.executeCommand("remind.ui.chooseModel"),
};

/** What to offer when the model does not answer. */
export const MEND_MODEL: Actions = { ...CHOOSE_MODEL, ...SHOW_LOG };

const SHOW = {
  information: window.showInformationMessage,
  warning: window.showWarningMessage,
  error: window.showErrorMessage,
};

/** Returns at once: a notification can stay open for as long as the window does. */
export function notify(level: keyof typeof SHOW, text: string, actions: Actions = {}): void {
  void SHOW[level](plainText(text), ...Object.keys(actions)).then(async (title) => {
    try {
      if (title) await actions[title]?.();
    } catch (error) {
      notifyFailure(error);
    }
  });
}

/** Logs and shows what a command threw. The server marks an error that is the model's. */
export function notifyFailure(error: unknown): void {
  log.error(messageOf(error));
  const { data } = Object(error) as { data?: { modelError?: boolean } };
  notify("error", messageOf(error), data?.modelError ? MEND_MODEL : {});
}

/** Asks in a modal dialog. Gives the title of the button that was pressed. */
export async function confirm(
  level: keyof typeof SHOW,
  question: string,
  detail: string,
  ...buttons: string[]
): Promise<string | undefined> {
  return SHOW[level](plainText(question), { modal: true, detail: plainText(detail) }, ...buttons);
}

const STRING = String.raw`'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"`;

/** A Python string, whose backticks are part of its value, or else code between backticks. */
const STRING_OR_CODE = new RegExp(
  `(?<!\\w)b?(?:${STRING})|\`((?:${STRING}|[^\`'"\\n])+|[^\`\\n]+)\``,
  "g",
);

/**
 * A sentence for a notification, a prompt or a progress report. Those draw no code, so its
 * backticks go. They do make a link of `[text](command:…)`, and have no escape for it.
 */
export function plainText(text: string): string {
  return text
    .replace(STRING_OR_CODE, (whole, code?: string) => code ?? whole)
    .replaceAll("](", "]\u200b(");
}

/** VS Code makes an icon of `$(name)` in pickers and in the status bar. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, "\\$&");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
