/** The lists around the graph: divergences, conditions, assumptions, effects and variants. */

import type { Assumption, Divergence, Location, Step, TraceView } from "../src/protocol";
import { button, type Child, html, prose, section } from "./elements";

export interface Links {
  reveal(location: Location | null): void;
  goToDivergence(divergence: Divergence): void;
  assume(assumption: Pick<Assumption, "expression" | "value">): void;
}

type Placed = Pick<Step, "file" | "line" | "location">;

function list(title: string, items: HTMLElement[]): Child {
  return items.length > 0 && section(title, html("ul", {}, ...items));
}

/** An item that starts with a link to its line, if it has one. */
function placed(links: Links, { file, line, location }: Placed, ...children: Child[]): HTMLElement {
  const place = file === null ? `Line ${line}` : `${file}:${line}`;
  const link = line !== null && button(place, () => links.reveal(location), "link");
  return html("li", {}, link, " ", ...children);
}

export function divergences(view: TraceView, links: Links): Child {
  const items = view.divergences.map((divergence) => {
    const { state, kind, line, iteration, message, claimed, expected, feedback } = divergence;
    const place = iteration === null ? `Line ${line}` : `Line ${line}, iteration ${iteration}`;
    const facts = [
      ["Claimed", claimed && html("code", {}, claimed)],
      ["Holds", expected && html("code", {}, expected)],
    ].flatMap(([name, value]) => (value ? [html("dt", {}, name), html("dd", {}, value)] : []));
    return html(
      "li",
      { class: `divergence ${state}` },
      button(place, () => links.goToDivergence(divergence), "link"),
      html("span", { class: "quiet" }, ` · ${kind} · ${state}`),
      html("p", {}, ...prose(message)),
      facts.length > 0 && html("dl", {}, ...facts),
      feedback &&
        html("details", {}, html("summary", {}, "Feedback"), html("p", {}, ...prose(feedback))),
    );
  });
  return list("Where the reasoning left the code", items);
}

export function conditions(view: TraceView, links: Links): Child {
  const items = view.conditions.map((each) => placed(links, each, ...prose(each.text)));
  return list("Conditions", items);
}

export function unknowns(view: TraceView, links: Links): Child {
  const items = view.unknowns.map(({ expression, ...place }) => {
    const give = button("Give a value", () => links.assume({ expression, value: "" }), "link");
    return placed(links, place, html("code", {}, expression), " ", give);
  });
  return list("Unknown values", items);
}

export function assumptions(view: TraceView, links: Links): Child {
  const items = view.assumptions.map((assumption) => {
    const { expression, value, source } = assumption;
    return placed(
      links,
      assumption,
      html("code", {}, `${expression} = ${value}`),
      html("span", { class: "quiet" }, source === "user" ? " your value " : " the model's value "),
      button("Change", () => links.assume(assumption), "link"),
    );
  });
  return list("Assumptions", items);
}

export function effects(view: TraceView, links: Links): Child {
  const items = view.effects.map((each) => placed(links, each, html("code", {}, each.call)));
  return list("Calls that were not made", items);
}

export function variants(view: TraceView): Child {
  const items = view.variants.map(({ kind, code, answer, agrees }) => {
    const verdict = agrees === null ? "not compared" : agrees ? "agrees" : "disagrees";
    const summary = html(
      "summary",
      {},
      `The ${kind} variant `,
      html("code", {}, answer),
      html("span", { class: agrees === false ? "disagrees" : "quiet" }, ` ${verdict}`),
    );
    return html("li", {}, html("details", {}, summary, html("pre", {}, code)));
  });
  return list("Variants", items);
}
