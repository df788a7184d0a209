/** Asks for the value of something in the outside world, and checks it as it is typed. */

import { window } from "vscode";

import { messageOf, plainText, withoutIcons } from "../messages";
import type { Commands } from "../protocol";
import type { Server } from "../server/server";
import { explain } from "./predict";

const ANY_VALUE = "1.5, 'text', Reply(status=200), or KeyError() to raise it";

export async function assume(
  server: Server,
  { id, expression, value: present }: Commands["remind.assume"][0],
): Promise<void> {
  const about = await server.ask("remind.validateValue", { id, expression });
  if (!about) return;
  const value = await window.showInputBox({
    title: withoutIcons(`Assume a value for ${expression}`),
    prompt: plainText(
      `Write it as a Python literal or expression, such as ${about.example ?? ANY_VALUE}.`,
    ),
    placeHolder: about.example ?? "",
    value: present,
    ignoreFocusOut: true,
    async validateInput(value) {
      if (!value.trim()) return undefined;
      const problem = await server
        .ask("remind.validateValue", { id, expression, value })
        .then((verdict) => verdict?.error, messageOf);
      return problem && plainText(problem);
    },
  });
  if (value?.trim()) explain(await server.ask("remind.assume", { id, expression, value }));
}
