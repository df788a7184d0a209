/** Explains a risk lens, and leads to the lines behind it. */

import { type QuickPickItem, QuickPickItemKind, window } from "vscode";

import { reveal } from "../editors";
import { withoutIcons } from "../messages";
import type { Location, Place, RiskExplanation } from "../protocol";
import type { Server } from "../server/server";

interface RiskItem extends QuickPickItem {
  location?: Location;
}

/** A picker cuts long rows off, so sentences are broken at the last space that fits. */
const ROW = /\S.{0,79}(?=\s|$)|\S+/g;

export async function explainRisk(server: Server, place: Place): Promise<void> {
  const risk = await server.ask("remind.explainRisk", place);
  if (!risk) return;
  const lines = lineItems(risk);
  const picked = await window.showQuickPick([...lines, ...otherItems(risk)], {
    title: `${risk.function} · ${risk.title}`,
    placeHolder: lines.length > 0 ? "Pick a line to go to it" : "No line stands out",
    matchOnDescription: true,
    onDidSelectItem: ({ location }: RiskItem) => location && reveal(location),
  });
  if (picked?.location) await reveal(picked.location);
}

function lineItems({ contributors }: RiskExplanation): RiskItem[] {
  return contributors.flatMap(({ label, locations }) =>
    locations.map((location) => ({
      label: `$(arrow-right) Line ${location.line}: ${label}`,
      description: withoutIcons(location.text),
      location,
    })),
  );
}

/** The causes that lie on no one line, such as length, and then the statistics. */
function otherItems({ contributors, statistics }: RiskExplanation): RiskItem[] {
  return [
    ...contributors
      .filter(({ locations }) => locations.length === 0)
      .map(({ label }) => ({ label: `$(symbol-function) Whole function: ${label}` })),
    { label: "About the score", kind: QuickPickItemKind.Separator },
    ...statistics.flatMap((sentence) =>
      [...sentence.matchAll(ROW)].map(([row], index) => ({
        label: `${index === 0 ? "$(info)" : "$(blank)"} ${withoutIcons(row)}`,
      })),
    ),
  ];
}
