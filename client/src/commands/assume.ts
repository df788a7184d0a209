/** Asks for the value of something in the outside world. */

import { window } from "vscode";

import { plainText } from "../messages";
import type { Commands } from "../protocol";
import type { Server } from "../server/server";
import { explain } from "./predict";

export async function assume(
  server: Server,
  { id, expression, value: present }: Commands["remind.assume"][0],
): Promise<void> {
  const value = await window.showInputBox({
    title: "Assume a value",
    prompt: plainText(`The value of ${expression}, as a Python literal.`),
    value: present,
    ignoreFocusOut: true,
  });
  if (value) explain(await server.ask("remind.assume", { id, expression, value }));
}
