/** The trace panel's page. */

import type { Location, TraceView, TreeRow } from "../src/protocol";
import type { FromPage, ToPage } from "../src/trace/messages";
import { CallTree, type TreeState } from "./callTree";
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

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const extension = acquireVsCodeApi();

let shown: { view: TraceView; tree: CallTree } | undefined;

/** Says whose values the editor shows. */
const choice = html("p", { class: "choice", role: "status" });

function reveal(location: Location | null): void {
  if (location) extension.postMessage({ type: "reveal", location });
}

function replacePage(...children: Child[]): void {
  document.querySelector("main")?.replaceWith(html("main", {}, ...children));
}

function showTrace(view: TraceView, trusted: boolean): void {
  // A call's trace comes again when its lines have moved, or its code has changed.
  const isSameCall = shown?.view.uri === view.uri && shown.view.call === view.call;
  const state: TreeState = shown && isSameCall ? shown.tree.state : { open: [], around: [] };
  if (shown?.view.id !== view.id) delete state.selected;
  const marks = new Map(view.divergences.map(({ step, state }) => [step, state]));
  const tree = new CallTree(view.tree, state, marks, {
    ask: (query) => extension.postMessage({ type: "rows", query }),
    pick(row) {
      markCurrentNode(nodeOf(view, row));
      if (!("location" in row)) return;
      reveal(row.location);
      const choice = row.kind === "call" ? { call: row.call } : { step: row.step };
      extension.postMessage({ type: "choose", choice });
    },
  });
  const links: Links = {
    reveal,
    assume: ({ expression, value }) => extension.postMessage({ type: "assume", expression, value }),
    goToDivergence({ step, node, location }) {
      if (step !== null) tree.goTo(step);
      markCurrentNode(node);
      reveal(location);
    },
  };
  replacePage(
    header(view, trusted, links),
    divergences(view, links),
    conditions(view, links),
    unknowns(view, links),
    assumptions(view, links),
    html("div", { class: "columns" }, steps(view, tree), controlFlow(view, tree)),
    effects(view, links),
    variants(view),
  );
  shown = { view, tree };
  showChoice(view.chosen);
  markCurrentNode(tree.selected ? nodeOf(view, tree.selected) : null);
}

function nodeOf(view: TraceView, row: TreeRow): string | null {
  if (row.kind !== "step" && row.kind !== "result") return null;
  const onLine = view.nodes.find(({ line }) => row.file === null && line === row.line);
  return (view.steps[row.step] ?? { node: onLine?.id }).node ?? null;
}

function showChoice(label: string | null): void {
  const showAll = () => {
    shown?.tree.deselect();
    extension.postMessage({ type: "choose", choice: {} });
  };
  if (label === null) choice.replaceChildren("Choose a row to see its values in the editor.");
  else {
    const all = button("Show all", showAll, "link");
    choice.replaceChildren(all, " · The editor shows ", html("code", { title: label }, label));
  }
}

function header(view: TraceView, trusted: boolean, links: Links): Child {
  const [needed] = view.prediction.status === "undecided" ? view.unknowns : [];
  const hasAnswer = !["undecided", "failed"].includes(view.prediction.status);
  return html(
    "header",
    {},
    html("h1", {}, view.title),
    ...view.explanation.map((sentence) => html("p", {}, ...prose(sentence))),
    needed && button("Assume a value", () => links.assume({ ...needed, value: "" })),
    trusted && button("Run and compare", () => extension.postMessage({ type: "runAndCompare" })),
    (hasAnswer || view.tree.length > 0) &&
      button("Save as test", () => extension.postMessage({ type: "saveAsTest" })),
  );
}

function controlFlow(view: TraceView, tree: CallTree): Child {
  if (view.nodes.length === 0) return null;
  const graph = drawGraph(view.nodes, view.edges, view.isCut, (node) => {
    // Each click goes to the node's next step, and from the last one to the first.
    const after = tree.selected && "step" in tree.selected ? tree.selected.step : -1;
    const visits = view.steps.filter((step) => step.node === node.id);
    const next = visits.find(({ index }) => index > after) ?? visits[0];
    markCurrentNode(node.id);
    if (next) tree.goTo(next.index);
    else reveal(node.location);
  });
  return section("Control flow", html("div", { class: "graph" }, graph));
}

function steps(view: TraceView, tree: CallTree): Child {
  if (view.tree.length === 0) return null;
  return section(`Steps, as ${view.origin}`, choice, html("div", { class: "steps" }, tree.element));
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "trace") showTrace(data.view, data.trusted);
  else if (data.type === "rows") shown?.tree.update(data.answer);
  else if (data.type === "chosen") showChoice(data.label);
  else if (data.type === "problem") choice.replaceChildren(data.text);
  else replacePage(html("p", { role: "status" }, data.text));
});
extension.postMessage({ type: "ready" });
