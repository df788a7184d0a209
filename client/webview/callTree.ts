/**
 * The call tree. It is one tab stop, and the arrow keys move within it. The server lists the rows,
 * so opening a call or a fold asks for them again.
 */

import type { DivergenceState, TreeQuery, TreeRow, TreeRows } from "../src/protocol";
import { type Child, classes, html } from "./elements";

const COLUMNS = ["Step", "Line", "Code", "Result"];
const MOST_INDENTS = 12;

const MOVES: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

export interface TreeEvents {
  pick(row: TreeRow): void;
  ask(query: TreeQuery): void;
}

/** What stays when the same call's trace comes again. */
export interface TreeState {
  open: number[];
  around: number[];
  selected?: string;
}

export class CallTree {
  readonly element: HTMLElement;
  private readonly body = html("tbody");
  private rows: TreeRow[] = [];

  constructor(
    rows: TreeRow[],
    readonly state: TreeState,
    private readonly marks: Map<number | null, DivergenceState>,
    private readonly events: TreeEvents,
  ) {
    this.element = html(
      "table",
      { role: "treegrid", "aria-label": "Call tree" },
      html("thead", {}, html("tr", {}, ...COLUMNS.map((name) => html("th", {}, name)))),
      this.body,
    );
    this.draw(rows);
    if (state.open.length + state.around.length > 0) this.ask();
  }

  get selected(): TreeRow | undefined {
    return this.rows[this.position()];
  }

  /** Takes the server's answer to a query. */
  update({ rows, open, around, step }: TreeRows): void {
    const hadFocus = this.body.contains(document.activeElement);
    Object.assign(this.state, { open, around });
    this.draw(rows);
    if (step !== null) this.pick(this.position(`step ${step}`));
    else if (hadFocus) this.rowAt(this.position())?.focus({ preventScroll: true });
  }

  /** Selects a step, and first opens the calls and folds that hide it. */
  goTo(step: number): void {
    const position = this.position(`step ${step}`);
    if (position < 0) this.ask({ step });
    else this.pick(position);
  }

  deselect(): void {
    this.rowAt(this.position())?.removeAttribute("aria-selected");
    delete this.state.selected;
  }

  private ask(more: Pick<TreeQuery, "step" | "iteration"> = {}): void {
    this.events.ask({ open: this.state.open, around: this.state.around, ...more });
  }

  private position(key = this.state.selected): number {
    return this.rows.findIndex((row) => keyOf(row) === key);
  }

  private rowAt(position: number): HTMLElement | undefined {
    return this.body.rows[position];
  }

  private draw(rows: TreeRow[]): void {
    this.rows = rows;
    const elements = rows.map((row, position) => {
      const element = html("tr", this.attributes(row), ...this.cells(row));
      element.addEventListener("click", ({ target }) => {
        if (!(target instanceof HTMLInputElement)) this.activate(position);
      });
      element.addEventListener("keydown", (event) => this.obey(position, event));
      return element;
    });
    this.body.replaceChildren(...elements);
    const selected = this.rowAt(this.position());
    selected?.setAttribute("aria-selected", "true");
    (selected ?? this.rowAt(0))?.setAttribute("tabindex", "0");
  }

  private pick(position: number): void {
    const row = this.rows[position];
    if (!row) return;
    this.deselect();
    this.body.querySelector("tr[tabindex='0']")?.setAttribute("tabindex", "-1");
    this.state.selected = keyOf(row);
    const element = this.rowAt(position);
    element?.setAttribute("aria-selected", "true");
    element?.setAttribute("tabindex", "0");
    element?.focus();
    this.events.pick(row);
  }

  private activate(position: number): void {
    const row = this.rows[position];
    if (row?.kind === "fold") this.goTo(row.step);
    else this.pick(position);
    if (row?.kind !== "call" || row.open === null) return;
    const others = this.state.open.filter((call) => call !== row.call);
    this.state.open = row.open ? others : [...others, row.call];
    this.ask();
  }

  private obey(position: number, event: KeyboardEvent): void {
    const row = this.rows[position];
    if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof HTMLInputElement) return;
    const distance = MOVES[event.key];
    const open = row.kind === "call" ? row.open : null;
    const toggle = open === null ? "Enter" : open ? "ArrowLeft" : "ArrowRight";
    if (distance !== undefined) {
      this.pick(Math.max(0, Math.min(position + distance, this.rows.length - 1)));
    } else if (event.key === "Enter" || event.key === toggle) {
      this.activate(position);
    } else if (event.key === "ArrowLeft") {
      const levels = this.rows.slice(0, position).map(({ level }) => level);
      this.pick(levels.lastIndexOf(row.level - 1));
    } else {
      return;
    }
    event.preventDefault();
  }

  private attributes(row: TreeRow): Record<string, string | number> {
    const mark = (row.kind === "step" || row.kind === "result") && this.marks.get(row.step);
    return {
      class: classes(row.kind, mark ?? null, "raises" in row && row.raises && "raised"),
      tabindex: -1,
      "aria-level": row.level + 1,
      ...(row.kind === "call" && row.open !== null && { "aria-expanded": String(row.open) }),
    };
  }

  private cells(row: TreeRow): Child[] {
    const number = (...children: Child[]) => html("td", { class: "number" }, ...children);
    const outcome = (...children: Child[]) => html("td", { class: "code outcome" }, ...children);
    if (row.kind === "step" || row.kind === "result") {
      const file = row.file?.replace(/.*\//, "");
      return [
        number(this.marks.has(row.step) && "⚠ ", row.kind === "step" && `${row.step}`),
        number(html("span", { title: row.file ?? "" }, file && `${file}:`, `${row.line}`)),
        indented(row, row.kind === "result" ? "↳" : ""),
        outcome(...results(row)),
      ];
    }
    if (row.kind === "call") {
      return [
        number(),
        number(),
        indented(row, row.open === null ? "" : row.open ? "▾" : "▸"),
        outcome(
          row.depth > 1 && html("span", { class: "iteration" }, `depth ${row.depth}`),
          row.ending && value(row.ending, row.raises !== null),
        ),
      ];
    }
    const field = row.kind === "fold" && row.inLoop && this.iterationField(row.step);
    return [number(), number(), indented(row, ""), outcome(field)];
  }

  private iterationField(step: number): HTMLElement {
    const name = "Go to iteration";
    const field = html("input", { type: "number", min: 1, placeholder: name, "aria-label": name });
    field.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" && field.value && field.reportValidity()) {
        this.ask({ step, iteration: field.valueAsNumber });
      }
    });
    return field;
  }
}

function keyOf(row: TreeRow): string {
  if (row.kind === "note") return `note ${row.level} ${row.text} ${row.step}`;
  return `${row.kind} ${row.kind === "call" ? row.call : row.step}`;
}

function indented({ level, text }: TreeRow, sign: string): HTMLElement {
  const cell = html(
    "td",
    { class: "code nested" },
    html("div", { class: "value", title: text }, sign && html("i", {}, sign), text),
  );
  cell.style.setProperty("--level", `${Math.min(level, MOST_INDENTS)}`);
  return cell;
}

function results(row: TreeRow & { kind: "step" | "result" }): Child[] {
  const { values, branch, iteration, raises } = row;
  const lines = Object.entries(values).map(([name, text]) => `${name} = ${text}`);
  if (branch !== null && lines.length === 0) lines.push(branch ? "true" : "false");
  return [
    iteration !== null &&
      html("span", { class: "iteration", title: `Iteration ${iteration}` }, `↻${iteration}`),
    ...lines.map((line) => value(line, false)),
    raises && value(`raises ${raises}`, true),
  ];
}

function value(text: string, isException: boolean): HTMLElement {
  return html("div", { class: classes("value", isException && "exception"), title: text }, text);
}
