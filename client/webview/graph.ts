/** Draws the control-flow graph. dagre lays it out. */

import {
  type EdgeLabel,
  Graph,
  type GraphLabel,
  layout,
  type NodeLabel,
  type Point,
} from "@dagrejs/dagre";

import type { GraphEdge, GraphNode } from "../src/protocol";
import { classes, html, svg } from "./elements";

/** Past this, laying out takes seconds, and nobody could follow the drawing. */
const NODE_LIMIT = 300;
const LABEL_LIMIT = 34;
const FONT_SIZE = 12;
const NODE_HEIGHT = 26;
const PADDING = 10;

export function drawGraph(
  nodes: GraphNode[],
  allEdges: GraphEdge[],
  isCut: boolean,
  onPick: (node: GraphNode) => void,
): Element {
  if (nodes.length > NODE_LIMIT) {
    return html("p", {}, `This graph has ${nodes.length} nodes. Up to ${NODE_LIMIT} are drawn.`);
  }
  // Nearly every statement could raise. Such edges are drawn only where the trace takes them.
  const edges = allEdges.filter((edge) => edge.taken || !edge.implicit);
  const graph = arrange(nodes, edges, isCut);
  const { width = 0, height = 0 } = graph.graph();
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, "font-size": FONT_SIZE, role: "group" },
    svg("defs", {}, arrowhead("idle"), arrowhead("taken")),
    ...edges.map((edge, index) => drawEdge(edge, graph.edge(edge.source, edge.target, `${index}`))),
    ...nodes.map((node) => drawNode(node, graph.node(node.id), isCut, onPick)),
  );
  // It may shrink to fit the panel, as long as it stays legible.
  drawing.style.minWidth = `${width * 0.7}px`;
  return drawing;
}

export function markCurrentNode(id: string | null): void {
  for (const node of document.querySelectorAll<SVGElement>(".node")) {
    node.classList.toggle("current", node.dataset.id === id);
  }
}

function arrange(nodes: GraphNode[], edges: GraphEdge[], isCut: boolean) {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: 20, edgesep: 16, ranksep: 26, marginx: 6, marginy: 6 });
  const measure = textMeasurer();
  for (const node of nodes) {
    const width = measure(labelOf(node, isCut).join("")) + 2 * PADDING;
    graph.setNode(node.id, { width, height: NODE_HEIGHT });
  }
  edges.forEach((edge, index) => {
    const label = edge.kind === "next" ? {} : { width: measure(edge.kind), height: FONT_SIZE };
    graph.setEdge(edge.source, edge.target, { ...label, labelpos: "c" }, `${index}`);
  });
  layout(graph);
  return graph;
}

function textMeasurer(): (text: string) => number {
  const context = document.createElement("canvas").getContext("2d");
  if (!context) return (text) => text.length * FONT_SIZE;
  const family = getComputedStyle(document.body).getPropertyValue("--vscode-editor-font-family");
  context.font = `${FONT_SIZE}px ${family || "monospace"}`;
  return (text) => context.measureText(text).width;
}

/** The line number, the code and the number of visits, of which a cut trace may miss some. */
function labelOf(
  { kind, line, text, visits, divergence }: GraphNode,
  isCut: boolean,
): [string, string, string] {
  const code = kind === "if" || kind === "while" ? `${kind} ${text}` : text || kind;
  const short = code.length > LABEL_LIMIT ? `${code.slice(0, LABEL_LIMIT - 1)}…` : code;
  return [
    kind === "exit" || line === null ? "" : `${line} `,
    divergence ? `⚠ ${short}` : short,
    visits > 1 ? ` ×${visits}${isCut ? "+" : ""}` : "",
  ];
}

function drawNode(
  node: GraphNode,
  box: NodeLabel,
  isCut: boolean,
  onPick: (node: GraphNode) => void,
): Element {
  const { x = 0, y = 0, width, height } = box;
  const [line, code, visits] = labelOf(node, isCut);
  const rounded = node.kind === "entry" || node.kind === "exit";
  const summary = [
    node.text || node.kind,
    `Visits${isCut ? " before the trace is cut" : ""}: ${node.visits}`,
    node.divergence && `Divergence: ${node.divergence}`,
  ];
  const group = svg(
    "g",
    {
      class: classes("node", node.visits > 0 && "visited", node.divergence),
      transform: `translate(${x} ${y})`,
      role: "img",
      "data-id": node.id,
    },
    svg("title", {}, summary.filter(Boolean).join("\n")),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: rounded ? height / 2 : 3 }),
    svg("text", {}, svg("tspan", {}, line), code, svg("tspan", {}, visits)),
  );
  group.addEventListener("click", () => onPick(node));
  return group;
}

function drawEdge(edge: GraphEdge, { points = [], x = 0, y = 0 }: EdgeLabel): Element {
  const state = edge.taken ? "taken" : "idle";
  return svg(
    "g",
    { class: classes("edge", state) },
    svg("title", {}, edge.reason),
    svg("path", { d: curve(points), "marker-end": `url(#${state})` }),
    edge.kind !== "next" && svg("text", { x, y }, edge.kind),
  );
}

/** A line through the points, with its corners rounded off. */
function curve(points: Point[]): string {
  const parts = points.map((point, index) => {
    const next = points[index + 1];
    const previous = points[index - 1];
    if (!previous) return `M ${point.x} ${point.y}`;
    if (!next) return `L ${point.x} ${point.y}`;
    const halfway = (to: Point) => `${(point.x + to.x) / 2} ${(point.y + to.y) / 2}`;
    return `L ${halfway(previous)} Q ${point.x} ${point.y} ${halfway(next)}`;
  });
  return parts.join(" ");
}

function arrowhead(id: string): Element {
  const size = { markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse" };
  return svg(
    "marker",
    { id, ...size, refX: 6, refY: 3.5, orient: "auto" },
    svg("path", { d: "M 0 0 L 7 3.5 L 0 7 z" }),
  );
}
