import { commands, type ExtensionContext, workspace } from "vscode";

import { assume } from "./commands/assume";
import { runBenchmark } from "./commands/benchmark";
import { openExample } from "./commands/example";
import {
  giveSetup,
  predict,
  predictCall,
  predictDoctests,
  predictScript,
} from "./commands/predict";
import { previewContext } from "./commands/preview";
import { pickReport, showReport } from "./commands/reports";
import { keepInProject, runAndCompare } from "./commands/results";
import { explainRisk } from "./commands/risk";
import { saveAsTest } from "./commands/saveTest";
import {
  compareWithCommit,
  reachLine,
  saveCall,
  saveDifference,
  showDifference,
} from "./commands/searches";
import { placeOf, resultOf } from "./editors";
import { Engines } from "./engine";
import { EngineStatusItem } from "./engineStatus";
import { log } from "./log";
import { notifyFailure } from "./messages";
import { chooseModel, forgetKey } from "./models/choose";
import { Keys } from "./models/keys";
import { ReadOnlyTexts } from "./readOnlyTexts";
import { onDidSelectPython } from "./selectedPython";
import { Server } from "./server/server";
import { StatusItem } from "./status";
import { TracePanel } from "./trace/panel";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: ExtensionContext): void {
  const keys = new Keys(context.secrets);
  const engines = new Engines(context.workspaceState);
  const server = new Server(context, keys, engines);
  const status = new StatusItem();
  const panel = new TracePanel(context.extensionUri, server);
  const texts = new ReadOnlyTexts();

  const handlers: Record<string, (argument: never) => unknown> = {
    predict: (place) => predict(server, placeOf(place)),
    predictCall: (question) => predictCall(server, question),
    giveSetup: (result) => giveSetup(server, resultOf(result)),
    keepInProject: (result) => keepInProject(server, resultOf(result)),
    predictDoctests: (place) => predictDoctests(server, placeOf(place)),
    predictScript: (place) => predictScript(server, placeOf(place)),
    explainRisk: (place) => explainRisk(server, placeOf(place)),
    previewContext: (place) => previewContext(server, texts, placeOf(place)),
    showTrace: (result) => panel.show(resultOf(result)),
    runAndCompare: (result) => runAndCompare(server, resultOf(result)),
    saveAsTest: (result) => saveAsTest(server, resultOf(result)),
    suggestInputs: (place) => predict(server, placeOf(place), { suggest: true }),
    reachLine: (place) => reachLine(server, placeOf(place)),
    saveCall: (question) => saveCall(server, question),
    compareWithCommit: (place) => compareWithCommit(server, texts, place),
    showDifference: (difference) => showDifference(server, texts, difference),
    keepDifference: (difference) => server.ask("remind.keepDifference", difference),
    saveDifference: (difference) => saveDifference(server, difference),
    assume: (assumption) => assume(server, assumption),
    clear: () => server.ask("remind.clear", {}),
    runBenchmark: () => runBenchmark(server),
    openReport: () => pickReport(server),
    showReport: ({ page, part }) => showReport(page, part),
    chooseModel: () => chooseModel(keys),
    chooseEngine: () => engines.choose(),
    offerGuarded: () => engines.offerGuarded(),
    forgetKey: () => forgetKey(keys),
    openExample: () => openExample(context.extensionUri),
    restart: () => server.restart(),
    showLog: () => log.show(),
  };

  const settingsChanged = () => {
    status.show(server.state);
    void server.sendSettings();
  };

  const followSelectedPython = async () => {
    const listener = await onDidSelectPython(settingsChanged);
    if (listener) context.subscriptions.push(listener);
  };

  context.subscriptions.push(
    status,
    new EngineStatusItem(server),
    panel,
    texts,
    ...Object.entries(handlers).map(([name, handler]) => register(name, handler)),
    server.onDidChangeState((state) => status.show(state)),
    context.secrets.onDidChange(settingsChanged),
    engines.onDidChange(settingsChanged),
    workspace.onDidChangeWorkspaceFolders(settingsChanged),
    workspace.onDidGrantWorkspaceTrust(settingsChanged),
    workspace.onDidGrantWorkspaceTrust(followSelectedPython),
    workspace.onDidChangeConfiguration((change) => {
      const affects = (name: string) => change.affectsConfiguration(name);
      if (affects("remind.basePython") || affects("remind.serverPython")) void server.restart();
      else if (affects("remind")) settingsChanged();
    }),
  );

  stopServer = () => server.stop();
  void server.restart();
  void followSelectedPython();
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}

/** Whatever goes wrong in a command ends here, as one message. */
function register(name: string, handler: (argument: never) => unknown) {
  return commands.registerCommand(`remind.ui.${name}`, async (argument: never) => {
    try {
      await handler(argument);
    } catch (error) {
      notifyFailure(error);
    }
  });
}
