/** The status bar item: the server's state, and where code goes. */

import { type Disposable, StatusBarAlignment, ThemeColor, window, workspace } from "vscode";

import { withoutIcons } from "./messages";
import type { ServerState } from "./server/server";
import { chosenModel, destination, method } from "./settings";

export class StatusItem implements Disposable {
  private readonly item = window.createStatusBarItem("status", StatusBarAlignment.Right);

  constructor() {
    this.item.name = "ReMind";
  }

  show(state: ServerState): void {
    const failed = state === "failed";
    Object.assign(this.item, state === "running" ? running() : failed ? FAILED : STARTING);
    this.item.backgroundColor = failed
      ? new ThemeColor("statusBarItem.errorBackground")
      : undefined;
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}

const STARTING = {
  text: "$(loading~spin) ReMind: starting",
  tooltip: "Show the log",
  command: "remind.ui.showLog",
};

const FAILED = {
  text: "$(error) ReMind: stopped",
  tooltip: "Start the server again",
  command: "remind.ui.restart",
};

function running(): typeof STARTING {
  if (!workspace.isTrusted) {
    return {
      text: "$(shield) ReMind: restricted",
      tooltip: `This workspace is not trusted. ${destination(undefined)}`,
      command: "workbench.trust.manage",
    };
  }
  const model = method() === "evaluate" ? undefined : chosenModel();
  return {
    text: `ReMind: ${withoutIcons(model?.name ?? "no model")}`,
    tooltip: [destination(model), hiddenRisk(), "Click to choose a model."].join(" "),
    command: "remind.ui.chooseModel",
  };
}

/** A missing lens looks like a bug unless something says why. */
function hiddenRisk(): string {
  const settings = workspace.getConfiguration("remind");
  if (!settings.get("riskLens")) return "Risk lenses are off.";
  const threshold = settings.get<string>("riskThreshold", "low");
  return threshold === "low" ? "" : `Risk below ${threshold} gets no lens.`;
}
