/** One connection to one server process. */

import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";

import { log, protocolLog } from "../log";
import { notify } from "../messages";
import type { Environment } from "./environment";

/** It reports no failure and never restarts: `Server` does both, so a failure is reported once. */
export class Client extends LanguageClient {
  constructor({ python, cwd }: Environment, settings: object, onClosed: () => void) {
    super(
      "remind",
      "ReMind",
      { command: python, args: ["-I", "-m", "remind_server", "serve"], options: { cwd } },
      {
        documentSelector: [
          { language: "python", scheme: "file" },
          { language: "python", scheme: "untitled" },
          { language: "python", notebook: "*" },
        ],
        initializationOptions: settings,
        initializationFailedHandler: () => false,
        outputChannel: log,
        traceOutputChannel: protocolLog,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed() {
            onClosed();
            return {
              action: CloseAction.DoNotRestart,
              message: "The server ended.",
              handled: true,
            };
          },
        },
      },
    );
    // This replaces the library's handler, which would make links of what the server quotes.
    this.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      const mild = type === MessageType.Warning ? "warning" : "information";
      notify(type === MessageType.Error ? "error" : mild, message);
    });
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
