/** Shows the server's progress on a request as a notification that can cancel it. */

import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import {
  type CancellationToken,
  CancellationTokenSource,
  type Progress,
  ProgressLocation,
  window,
} from "vscode";
import {
  type ExecuteCommandParams,
  ExecuteCommandRequest,
  type LanguageClient,
  WorkDoneProgress,
  WorkDoneProgressCancelNotification,
} from "vscode-languageclient/node";

import { plainText } from "../messages";

/** Most evaluations end sooner than this, and a notification would only flicker. */
const QUIET_MILLISECONDS = 400;

/**
 * The command's result, or `null` as soon as the user cancels. A search is only told to end then,
 * and gives what it has found. `abandoned` cancels the request when its result is no longer wanted.
 */
export async function executeWithProgress(
  client: LanguageClient,
  params: ExecuteCommandParams,
  { isSearch, abandoned }: { isSearch: boolean; abandoned?: CancellationToken },
): Promise<unknown> {
  const workDoneToken = randomUUID();
  const cancellation = new CancellationTokenSource();
  const following = abandoned?.onCancellationRequested(() => cancellation.cancel());
  let title = "ReMind";
  let message = title;
  let shown: Progress<{ message: string }> | undefined;
  const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, (report) => {
    if (report.kind === "begin") title = report.title;
    else if (!report.message) return;
    message = plainText(report.message ? `${title}: ${report.message}` : title);
    shown?.report({ message });
  });
  try {
    const reply: Promise<unknown> = client.sendRequest(
      ExecuteCommandRequest.type,
      { ...params, workDoneToken },
      cancellation.token,
    );
    if (await Promise.race([reply.then(() => true), setTimeout(QUIET_MILLISECONDS, false)])) {
      return await reply;
    }
    return await window.withProgress(
      { location: ProgressLocation.Notification, cancellable: true },
      (progress, token) =>
        new Promise((resolve, reject) => {
          shown = progress;
          progress.report({ message });
          reply.then(resolve, reject);
          token.onCancellationRequested(() => {
            if (isSearch) {
              const named = { token: workDoneToken };
              client.sendNotification(WorkDoneProgressCancelNotification.type, named).catch(reject);
            } else {
              cancellation.cancel();
              resolve(null);
            }
          });
        }),
    );
  } finally {
    listener.dispose();
    following?.dispose();
    cancellation.dispose();
  }
}
