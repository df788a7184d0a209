/** The status bar item that says which interpreter and engine evaluate calls, and why. */

import { Disposable, StatusBarAlignment, ThemeColor, window, workspace } from "vscode";

import { log } from "./log";
import { messageOf } from "./messages";
import type { EngineDescription } from "./protocol";
import type { Server } from "./server/server";

export class EngineStatusItem implements Disposable {
  private readonly item = window.createStatusBarItem("engine", StatusBarAlignment.Right);
  private readonly listeners: Disposable;
  private latest = 0;

  constructor(private readonly server: Server) {
    this.item.name = "ReMind's engine";
    const refresh = () => void this.refresh().catch((error: unknown) => log.warn(messageOf(error)));
    this.listeners = Disposable.from(
      server.onDidChangeState(refresh),
      server.onDidChangeEngine(refresh),
      window.onDidChangeActiveTextEditor((editor) => {
        if (editor?.document.languageId === "python") refresh();
      }),
    );
  }

  dispose(): void {
    this.listeners.dispose();
    this.item.dispose();
  }

  private async refresh(): Promise<void> {
    const turn = ++this.latest;
    if (this.server.state !== "running") {
      this.item.hide();
      return;
    }
    const uri = window.activeTextEditor?.document.uri.toString();
    const description = await this.server.ask("remind.describeEngine", { uri });
    if (!description || turn !== this.latest) return;
    const isAlarming = description.engine === null || description.engine === "guarded";
    this.item.text = label(description);
    this.item.tooltip = tooltip(description);
    this.item.command = workspace.isTrusted ? "remind.ui.chooseEngine" : "workbench.trust.manage";
    this.item.backgroundColor = isAlarming
      ? new ThemeColor("statusBarItem.warningBackground")
      : undefined;
    this.item.show();
  }
}

function label({ engine, interpreter }: EngineDescription): string {
  if (!engine) return "$(warning) no engine";
  if (!interpreter) return "wasm · Python in WebAssembly";
  return `${engine} · Python ${interpreter.version ?? ""}`.trim();
}

function tooltip({ reason, interpreter }: EngineDescription): string {
  return [
    interpreter && `ReMind evaluates with ${interpreter.path}: ${interpreter.source}.`,
    reason,
    workspace.isTrusted && "Click to choose an engine.",
  ]
    .filter(Boolean)
    .join(" ");
}
