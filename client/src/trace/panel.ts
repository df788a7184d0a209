/** The "Show trace" panel. It follows one function's result. Its page is in webview/. */

import {
  commands,
  Disposable,
  Uri,
  ViewColumn,
  type Webview,
  type WebviewPanel,
  window,
  workspace,
} from "vscode";

import { reveal } from "../editors";
import { log } from "../log";
import { messageOf } from "../messages";
import type { ResultChange, ResultReference, TraceView } from "../protocol";
import type { Server } from "../server/server";
import type { FromPage, ToPage } from "./messages";

const CLEARED = "This result was cleared. Predict the call again to see a new trace.";
const AWAITED = "The code has changed. The trace comes back once the call is evaluated again.";

export class TracePanel implements Disposable {
  private panel: WebviewPanel | undefined;
  private view: TraceView | undefined;
  /** The result to follow. It runs ahead of `view` while a newer one is being fetched. */
  private id: string | undefined;
  private readonly latest: Partial<Record<FromPage["type"], FromPage>> = {};
  private readonly files: Uri;
  private readonly listeners: Disposable;

  constructor(
    extension: Uri,
    private readonly server: Server,
  ) {
    this.files = Uri.joinPath(extension, "dist");
    this.listeners = Disposable.from(
      server.onDidChangeResult((change) => this.follow(change).catch(logFailure)),
      // A new server knows none of the old one's results, and uses their ids again.
      server.onDidChangeState(() => this.display(undefined)),
      workspace.onDidGrantWorkspaceTrust(() => this.display(this.view)),
    );
  }

  async show(result: ResultReference): Promise<void> {
    const view = await this.fetch(result);
    if (!view) return;
    if (view.id !== this.id) this.showAllValues();
    if (this.panel) this.panel.reveal();
    else this.panel = this.open();
    this.panel.title = `Trace of ${view.function ?? "the script"}`;
    this.display(view);
  }

  dispose(): void {
    this.listeners.dispose();
    this.panel?.dispose();
  }

  private open(): WebviewPanel {
    const panel = window.createWebviewPanel("remind.trace", "Trace", ViewColumn.Beside, {
      enableScripts: true,
      enableFindWidget: true,
      retainContextWhenHidden: true,
      localResourceRoots: [this.files],
    });
    panel.webview.onDidReceiveMessage((message: FromPage) => this.obey(message).catch(logFailure));
    panel.webview.html = page(panel.webview, this.files);
    panel.onDidDispose(() => {
      this.showAllValues();
      this.panel = this.view = this.id = undefined;
    });
    return panel;
  }

  /** `awaited` is a result that an edit took away, and whose successor is still to come. */
  private display(view: TraceView | undefined, awaited?: string): void {
    this.view = view;
    this.id = view?.id ?? awaited;
    const message: ToPage = view
      ? { type: "trace", view, trusted: workspace.isTrusted }
      : { type: "notice", text: awaited ? AWAITED : CLEARED };
    void this.panel?.webview.postMessage(message);
  }

  private async follow({ id, change, by = id, live }: ResultChange): Promise<void> {
    if (id !== this.id) return;
    if (change === "cleared") {
      this.display(undefined, live ? id : undefined);
      return;
    }
    const wanted = (this.id = change === "replaced" ? by : id);
    const view = await this.fetch({ id: wanted });
    if (view && this.id === wanted) this.display(view);
  }

  /** Gives nothing if an edit cleared the result while its trace was on the way. */
  private async fetch(result: ResultReference): Promise<TraceView | undefined> {
    const cleared = new Set<string>();
    const listener = this.server.onDidChangeResult(({ id, change }) => {
      if (change === "cleared") cleared.add(id);
    });
    try {
      const view = await this.server.ask("remind.showTrace", result);
      return view && !cleared.has(view.id) ? view : undefined;
    } finally {
      listener.dispose();
    }
  }

  private async obey(message: FromPage): Promise<void> {
    if (message.type === "ready") this.display(this.view);
    else if (message.type === "reveal") await reveal(message.location);
    else if (message.type === "rows" || message.type === "choose") await this.answer(message);
    else await commands.executeCommand(`remind.ui.${message.type}`, { ...message, id: this.id });
  }

  /** Of several questions of one kind that overlap, the page gets the last one's answer alone. */
  private async answer(question: FromPage & { type: "rows" | "choose" }): Promise<void> {
    const id = this.view?.id;
    if (!id) return;
    this.latest[question.type] = question;
    let reply: ToPage | null;
    try {
      if (question.type === "rows") {
        const answer = await this.server.ask("remind.callTree", { id, ...question.query });
        reply = answer && { type: "rows", answer };
      } else {
        const answer = await this.server.ask("remind.showValues", { id, ...question.choice });
        reply = answer && { type: "chosen", ...answer };
      }
    } catch (error) {
      reply = { type: "problem", text: messageOf(error) };
    }
    if (reply && id === this.view?.id && this.latest[question.type] === question) {
      void this.panel?.webview.postMessage(reply);
    }
  }

  /** A choice of one call's values ends when the panel leaves its result. */
  private showAllValues(): void {
    if (this.id) this.server.ask("remind.showValues", { id: this.id }).catch(logFailure);
  }
}

function logFailure(error: unknown): void {
  log.warn(`Trace panel: ${messageOf(error)}`);
}

function page(webview: Webview, files: Uri): string {
  const address = (name: string) => webview.asWebviewUri(Uri.joinPath(files, name)).toString();
  const own = webview.cspSource;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src ${own}; script-src ${own}">
    <title>Trace</title>
    <link rel="stylesheet" href="${address("trace.css")}">
  </head>
  <body><main></main><script src="${address("trace.js")}"></script></body>
</html>`;
}
