/** What the extension and the trace panel's page say to each other. */

import type { Location, TraceView, TreeQuery, TreeRows, ValueChoice } from "../protocol";

export type ToPage =
  | { type: "trace"; view: TraceView; trusted: boolean }
  | { type: "notice"; text: string }
  | { type: "rows"; answer: TreeRows }
  | { type: "chosen"; label: string | null }
  | { type: "problem"; text: string };

export type FromPage =
  | { type: "ready" }
  | { type: "reveal"; location: Location }
  | { type: "rows"; query: TreeQuery }
  | { type: "choose"; choice: ValueChoice }
  | { type: "runAndCompare" | "saveAsTest" }
  | { type: "assume"; expression: string; value: string };
