/** The engine that evaluates calls. A workspace's own files can never choose `guarded`. */

import { ConfigurationTarget, EventEmitter, type Memento, window, workspace } from "vscode";

import { confirm, notify } from "./messages";
import type { Engine } from "./protocol";

type EngineChoice = Engine | "auto";

const GUARDED_KEY = "guardedEngine";

const CHOICES: Record<EngineChoice, string> = {
  auto: "native where the kernel can confine it, and wasm everywhere else",
  native: "The project's Python and packages, confined by the kernel. Linux only",
  wasm: "Python in WebAssembly, with the standard library alone",
  guarded: "The project's Python and packages, with no boundary that native code must keep to",
};

const USE_GUARDED = "Use the guarded engine";

const WHAT_IT_DOES_NOT_PROTECT = [
  "The project's own Python will run its code and its installed packages with your account's",
  "rights. Only Python's audit hooks stop writes, network access and new processes. Native code,",
  "such as a compiled extension or ctypes, gets round them, and so can code that means to. It can",
  "then read, change or delete your files and reach the network.",
  "Choose this only for code that you would run yourself.",
].join(" ");

export class Engines {
  private readonly changes = new EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  /** `state` is VS Code's own storage for this workspace, which lies outside its folders. */
  constructor(private readonly state: Memento) {}

  get chosen(): EngineChoice {
    if (workspace.isTrusted && this.state.get(GUARDED_KEY) === true) return "guarded";
    const name = workspace.getConfiguration("remind").get("engine");
    return name === "native" || name === "wasm" ? name : "auto";
  }

  async choose(): Promise<void> {
    if (!workspace.isTrusted) throw new Error("An untrusted workspace always uses WebAssembly.");
    const items = (Object.keys(CHOICES) as EngineChoice[]).map((label) => ({
      label,
      detail: CHOICES[label],
      description: label === this.chosen ? "chosen" : undefined,
    }));
    const picked = await window.showQuickPick(items, { title: "The engine for this workspace" });
    if (picked?.label === "guarded") await this.offerGuarded();
    else if (picked) await this.save(picked.label);
  }

  async offerGuarded(): Promise<void> {
    const question = "Evaluate this workspace's code outside the sandbox?";
    if (!(await confirm("warning", question, WHAT_IT_DOES_NOT_PROTECT, USE_GUARDED))) return;
    await this.setGuarded(true);
    notify("information", "This workspace now uses the guarded engine. Predict the call again.");
  }

  private async save(name: EngineChoice): Promise<void> {
    await this.setGuarded(false);
    if (name === this.chosen) return;
    const { Workspace, Global } = ConfigurationTarget;
    const target = workspace.workspaceFolders ? Workspace : Global;
    await workspace.getConfiguration("remind").update("engine", name, target);
  }

  private async setGuarded(guarded: boolean): Promise<void> {
    await this.state.update(GUARDED_KEY, guarded || undefined);
    this.changes.fire();
  }
}
