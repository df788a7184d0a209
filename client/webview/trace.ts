/** The trace panel's page. */

import type { Location, TraceView } from "../src/protocol";
import type { FromPage, ToPage } from "../src/trace/messages";
import {
  assumptions,
  conditions,
  divergences,
  effects,
  type Links,
  unknowns,
  variants,
} from "./details";
import { button, type Child, html, prose, section } from "./elements";
import { drawGraph, markCurrentNode } from "./graph";
import { StepTable } from "./steps";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const extension = acquireVsCodeApi();

let shown: { id: string; table: StepTable } | undefined;

function reveal(location: Location | null): void {
  if (location) extension.postMessage({ type: "reveal", location });
}

function replacePage(...children: Child[]): void {
  document.querySelector("main")?.replaceWith(html("main", {}, ...children));
}

function showTrace(view: TraceView, trusted: boolean): void {
  const table = new StepTable(view.steps, (step) => {
    markCurrentNode(step.node);
    reveal(step.location);
  });
  const links: Links = {
    reveal,
    assume: ({ expression, value }) => extension.postMessage({ type: "assume", expression, value }),
    goToDivergence({ step, node, location }) {
      if (step !== null) table.pick(step);
      markCurrentNode(node);
      reveal(location);
    },
  };
  replacePage(
    header(view, trusted),
    divergences(view, links),
    conditions(view, links),
    unknowns(view, links),
    assumptions(view, links),
    effects(view, links),
    variants(view),
    html("div", { class: "columns" }, controlFlow(view, table), steps(view, table)),
  );
  // The same result comes again when its lines have moved.
  if (shown?.id === view.id && shown.table.selected !== undefined) {
    table.select(shown.table.selected);
    markCurrentNode(view.steps[shown.table.selected]?.node ?? null);
  }
  shown = { id: view.id, table };
}

function header(view: TraceView, trusted: boolean): Child {
  return html(
    "header",
    {},
    html("h1", {}, view.title),
    ...view.explanation.map((sentence) => html("p", {}, ...prose(sentence))),
    trusted && button("Run and compare", () => extension.postMessage({ type: "runAndCompare" })),
    button("Save as test", () => extension.postMessage({ type: "saveAsTest" })),
  );
}

function controlFlow(view: TraceView, table: StepTable): Child {
  if (view.nodes.length === 0) return null;
  const graph = drawGraph(view.nodes, view.edges, (node) => {
    if (table.pickNextAt(node.id)) return;
    markCurrentNode(node.id);
    reveal(node.location);
  });
  return section("Control flow", html("div", { class: "graph" }, graph));
}

function steps(view: TraceView, table: StepTable): Child {
  if (view.steps.length === 0) return section("Steps", html("p", {}, "This result has no trace."));
  return section(
    "Steps",
    html("div", { class: "steps" }, table.element),
    view.omittedSteps > 0 && html("p", {}, `${view.omittedSteps} more steps are not listed.`),
  );
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "trace") showTrace(data.view, data.trusted);
  else replacePage(html("p", { role: "status" }, data.text));
});
extension.postMessage({ type: "ready" });
