/** Shows an installation as a notification that can cancel it. */

import { rm } from "node:fs/promises";
import { ProgressLocation, window } from "vscode";

import { log } from "../log";
import { messageOf } from "../messages";
import type { Launch } from "./processes";

/** The lines of pip and uv that say how far they are. */
const ACTIVITY = /^((Collecting|Downloading) [\w.-]+|Installing collected packages)/;

export class Cancelled extends Error {}

/** If `fill` fails, its `folder` is deleted. `what` is its contents, such as "its server". */
export async function installWithProgress(
  what: string,
  folder: string,
  { cwd, signal }: { cwd: string; signal: AbortSignal },
  fill: (launch: Launch) => Promise<void>,
): Promise<void> {
  const cancelled = new AbortController();
  const title = `ReMind is installing ${what}`;
  try {
    await window.withProgress(
      { location: ProgressLocation.Notification, title, cancellable: true },
      (progress, token) => {
        token.onCancellationRequested(() => cancelled.abort());
        return fill({
          cwd,
          signal: AbortSignal.any([signal, cancelled.signal]),
          onLine(line) {
            log.info(line);
            const activity = ACTIVITY.exec(line);
            if (activity) progress.report({ message: activity[0] });
          },
        });
      },
    );
  } catch (error) {
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    if (cancelled.signal.aborted) throw new Cancelled("The installation was cancelled.");
    const problem = `Installing ${what} failed. A package index must be within reach.`;
    throw new Error(`${problem} ${messageOf(error)}`, { cause: error });
  }
}
