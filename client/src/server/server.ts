/** Keeps one server running. Starts, stops and changes of settings take turns. */

import { type CancellationToken, commands, env, EventEmitter, type ExtensionContext } from "vscode";
import {
  DidChangeConfigurationNotification,
  ErrorCodes,
  ExecuteCommandRequest,
  LSPErrorCodes,
  ResponseError,
} from "vscode-languageclient/node";

import type { Engines } from "../engine";
import { log } from "../log";
import { type Actions, messageOf, notify, SHOW_LOG } from "../messages";
import { serveModels } from "../models/bridge";
import type { Keys } from "../models/keys";
import type { Commands, ResultChange } from "../protocol";
import { serverSettings } from "../settings";
import { NoPython } from "./advice";
import { Client } from "./client";
import { type Environment, prepareEnvironment } from "./environment";
import { Cancelled } from "./installProgress";
import { executeWithProgress } from "./progress";
import { ensureReportLibraries } from "./reportLibraries";

export type ServerState = "starting" | "running" | "failed";

const CRASH_LIMIT = 3;
const CRASH_WINDOW_MILLISECONDS = 3 * 60 * 1000;

/** Those that still answer when they are cancelled, with what they have found. */
const SEARCHES: (keyof Commands)[] = [
  "remind.suggestInputs",
  "remind.reachLine",
  "remind.compareWithCommit",
];

const SLOW: (keyof Commands)[] = [
  ...SEARCHES,
  "remind.keepDifference",
  "remind.saveDifference",
  "remind.predict",
  "remind.assume",
  "remind.predictDoctests",
  "remind.runAndCompare",
  "remind.estimateStudy",
  "remind.runStudy",
];

/** The user cancelled the request, or the server ended, which has a message of its own. */
const SILENT_CODES: number[] = [
  LSPErrorCodes.RequestCancelled,
  ErrorCodes.PendingResponseRejected,
  ErrorCodes.ConnectionInactive,
  ErrorCodes.MessageWriteError,
];

export class Server {
  private readonly stateChanges = new EventEmitter<ServerState>();
  private readonly resultChanges = new EventEmitter<ResultChange>();
  private readonly engineChanges = new EventEmitter<void>();
  readonly onDidChangeEngine = this.engineChanges.event;
  readonly onDidChangeState = this.stateChanges.event;
  readonly onDidChangeResult = this.resultChanges.event;

  state: ServerState = "starting";
  private client: Client | undefined;
  private environment: Environment | undefined;
  private installingReports: Promise<void> | undefined;
  private isGuarded = false;
  private queue = Promise.resolve();
  private crashes: number[] = [];
  private readonly closing = new AbortController();

  constructor(
    private readonly context: ExtensionContext,
    private readonly keys: Keys,
    private readonly engines: Engines,
  ) {}

  restart(): Promise<void> {
    return this.inTurn(() => this.start());
  }

  stop(): Promise<void> {
    this.closing.abort();
    return this.inTurn(() => this.disconnect());
  }

  sendSettings(): Promise<void> {
    return this.inTurn(async () => {
      const settings = await serverSettings(this.keys, this.engines);
      // The server takes the guarded engine only as it starts.
      if (settings.engine === "guarded" && !this.isGuarded) return this.start();
      this.isGuarded = settings.engine === "guarded";
      await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings });
    });
  }

  /**
   * Runs one of the server's commands. A slow one shows its progress, and can be cancelled.
   * `null` means that there is nothing to show. An error's message is meant for the user.
   */
  async ask<Name extends keyof Commands>(
    command: Name,
    argument: Commands[Name][0],
    abandoned?: CancellationToken,
  ): Promise<Commands[Name][1] | null> {
    await this.queue;
    const client = this.client;
    if (!client) throw new Error('The server is not running. Try "ReMind: Restart server".');
    const params = { command, arguments: [argument] };
    try {
      return (await (SLOW.includes(command)
        ? executeWithProgress(client, params, { isSearch: SEARCHES.includes(command), abandoned })
        : client.sendRequest(ExecuteCommandRequest.type, params))) as Commands[Name][1] | null;
    } catch (error) {
      if (error instanceof ResponseError && SILENT_CODES.includes(error.code)) return null;
      throw error;
    }
  }

  /** Installs what a benchmark needs, if that is missing. False means that the user cancelled. */
  async prepareForBenchmark(): Promise<boolean> {
    await this.queue;
    if (!this.environment) return true;
    this.installingReports ??= ensureReportLibraries(
      this.context,
      this.environment,
      this.closing.signal,
    ).finally(() => (this.installingReports = undefined));
    try {
      await this.installingReports;
      return true;
    } catch (error) {
      if (error instanceof Cancelled) return false;
      throw error;
    }
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(work).catch((error: unknown) => log.error(messageOf(error)));
    return this.queue;
  }

  private async start(): Promise<void> {
    this.enter("starting");
    await this.disconnect();
    try {
      await this.connect();
      this.enter("running");
    } catch (error) {
      if (this.closing.signal.aborted) return;
      const mend: Actions =
        error instanceof NoPython
          ? { "Copy command": () => env.clipboard.writeText(error.command) }
          : {};
      this.fail(`ReMind cannot start. ${messageOf(error)}`, mend);
    }
  }

  private async connect(): Promise<void> {
    const environment = await prepareEnvironment(this.context, this.closing.signal);
    const settings = await serverSettings(this.keys, this.engines);
    this.isGuarded = settings.engine === "guarded";
    const client: Client = new Client(environment, settings, () => {
      if (this.client === client) this.recover();
    });
    client.onNotification("remind/engineChanged", () => this.engineChanges.fire());
    serveModels(client);
    client.onNotification("remind/resultChanged", (change: ResultChange) =>
      this.resultChanges.fire(change),
    );
    try {
      await client.start();
    } catch (error) {
      throw new Error("Its server ended while starting. The log says why.", { cause: error });
    }
    this.client = client;
    this.environment = environment;
  }

  private async disconnect(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // The client kills a server that does not stop when it is asked to.
    await client?.dispose().catch((error: unknown) => log.warn(messageOf(error)));
  }

  private recover(): void {
    this.client = undefined;
    const now = Date.now();
    this.crashes = [...this.crashes, now].filter((time) => now - time < CRASH_WINDOW_MILLISECONDS);
    if (this.crashes.length >= CRASH_LIMIT) {
      this.fail("ReMind's server keeps stopping, so it was not started again.");
      return;
    }
    void this.restart().then(() => {
      if (this.state !== "running") return;
      notify("warning", "ReMind's server stopped and was restarted. Results are gone.", SHOW_LOG);
    });
  }

  private fail(message: string, actions: Actions = {}): void {
    log.error(message);
    this.enter("failed");
    notify("error", message, {
      ...actions,
      "Try again": () => this.restart(),
      Settings: () => commands.executeCommand("workbench.action.openSettings", "remind python"),
      ...SHOW_LOG,
    });
  }

  private enter(state: ServerState): void {
    this.state = state;
    this.stateChanges.fire(state);
  }
}
