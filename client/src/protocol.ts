/** The JSON that the server speaks, as far as the extension reads it. See docs/protocol.md. */

import type { Location, Position } from "vscode-languageclient";

export type { Location };

/** A place anywhere in a function. */
export interface Place {
  uri: string;
  position: Position;
}

/** A result, by its id or by its function. */
export type ResultReference = { id: string } | Place;

export interface Prediction {
  id: string;
  title: string;
  status:
    | "evaluated"
    | "conditional"
    | "confirmed"
    | "consistent"
    | "unchecked"
    | "disputed"
    | "undecided"
    | "failed";
  reason?: string | null;
  needs?: { expression: string } | null;
  notes: string[];
  offersGuarded: boolean;
  model_error: string | null;
}

export type Engine = "native" | "wasm" | "guarded";

export interface EngineDescription {
  /** `null` if the chosen one cannot run. */
  engine: Engine | null;
  reason: string;
  interpreter: { path: string; version: string | null; source: string } | null;
}

export interface Offer {
  function: string;
  signature: string;
  calls: {
    call: string;
    origin: string;
    complete: boolean;
    file?: string;
    assume?: Record<string, string>;
  }[];
}

/** A call as it is sent. With a `position`, it may be that function's arguments alone. */
export interface Question {
  uri: string;
  position?: Position;
  call?: string | null;
  method?: string;
  stdin?: string;
  setup?: string[];
}

export interface Suggestions {
  calls: { call: string; answer: string; status: string }[];
  message: string;
}

export interface CommitComparison {
  functions: unknown[];
  differences: { id: string; location: Location }[];
  message: string;
  report: string;
}

export interface AddedTest {
  uri: string | null;
  code: string;
  sources: string[];
}

export interface RiskExplanation {
  function: string;
  title: string;
  statistics: string[];
  contributors: { label: string; locations: (Location & { line: number; text: string })[] }[];
}

export interface Comparison {
  agrees: boolean | null;
  message: string;
  difference: { message: string; location: Location | null } | null;
}

export interface Doctests {
  modelError: string | null;
  message: string;
  examples: { agrees: boolean | null; location: Location | null }[];
}

export interface Study {
  benchmark: string;
  methods: string[];
  size?: number;
  askAgain?: boolean;
  unconfined?: boolean;
}

export interface StudyOutcome {
  report: string;
  summary: { complete: boolean };
  message: string;
  canAskAgain: boolean;
  modelError: string | null;
}

export interface PastStudy {
  report: string;
  title: string;
  detail: string;
  written: string;
}

export interface Choice {
  name: string;
  description: string;
}

export type DivergenceState = "open" | "repaired";

export interface GraphNode {
  id: string;
  kind: string;
  text: string;
  line: number | null;
  location: Location | null;
  visits: number;
  divergence: DivergenceState | null;
}

export interface GraphEdge {
  source: string;
  target: string;
  kind: string;
  reason: string;
  implicit: boolean;
  taken: boolean;
}

export interface Step {
  index: number;
  skip: boolean;
  line: number | null;
  file: string | null;
  text: string;
  values: Record<string, string>;
  branch: boolean | null;
  iteration: number | null;
  node: string | null;
  location: Location | null;
  divergence: DivergenceState | null;
}

/** A step with callees is followed by a row for each call, and then by its result. */
export type TreeRow = { level: number; text: string } & (
  | ({ kind: "step" | "result"; step: number; raises: string | null } & Pick<
      Step,
      "file" | "line" | "location" | "values" | "branch" | "iteration"
    >)
  | {
      kind: "call";
      call: number;
      /** `null` for the call whose steps are at the top. */
      open: boolean | null;
      depth: number;
      ending: string;
      raises: string | null;
      location: Location | null;
    }
  | { kind: "fold"; step: number; inLoop: boolean }
  | { kind: "note"; step: number }
);

export interface TreeQuery {
  open: number[];
  around: number[];
  step?: number;
  iteration?: number;
}

export interface TreeRows {
  rows: TreeRow[];
  open: number[];
  around: number[];
  step: number | null;
}

/** With neither, the editor shows the values of all calls. */
export interface ValueChoice {
  step?: number;
  call?: number;
}

export interface Divergence {
  kind: string;
  state: DivergenceState;
  message: string;
  claimed: string | null;
  expected: string | null;
  iteration: number | null;
  feedback: string | null;
  line: number;
  step: number | null;
  node: string | null;
  location: Location | null;
}

export interface Assumption {
  expression: string;
  value: string;
  source: "model" | "user";
  file: string | null;
  line: number;
  location: Location | null;
}

export interface TraceView {
  id: string;
  uri: string;
  function: string | null;
  title: string;
  explanation: string[];
  nodes: GraphNode[];
  edges: GraphEdge[];
  steps: Step[];
  call: string | null;
  prediction: Prediction;
  tree: TreeRow[];
  origin: string;
  chosen: string | null;
  isCut: boolean;
  divergences: Divergence[];
  variants: { kind: string; code: string; answer: string; agrees: boolean | null }[];
  assumptions: Assumption[];
  conditions: {
    text: string;
    file: string | null;
    line: number | null;
    location: Location | null;
  }[];
  unknowns: { expression: string; file: string | null; line: number; location: Location | null }[];
  effects: { call: string; file: string | null; line: number; location: Location | null }[];
}

export interface ResultChange {
  id: string;
  change: "moved" | "updated" | "replaced" | "cleared";
  by?: string;
  /** A cleared result is being evaluated again, and a `replaced` will name its successor. */
  live?: boolean;
}

export interface ChatRequest {
  token: string;
  model: string;
  messages: { role: "system" | "user" | "assistant"; content: string }[];
}

/** Each of the server's commands, with its argument and its result. */
export interface Commands {
  "remind.offerCalls": [Place, Offer];
  "remind.validateCall": [Place & { call: string }, { error: string | null; call: string }];
  "remind.forgetCall": [Place & { call: string }, null];
  "remind.describeCall": [ResultReference, Question & { setup: string[] }];
  "remind.keepInProject": [ResultReference, { uri: string; message: string }];
  "remind.predict": [Question, Prediction];
  "remind.assume": [{ id: string; expression: string; value: string }, Prediction];
  "remind.validateValue": [
    { id: string; expression: string; value?: string },
    { error: string | null; example: string | null },
  ];
  "remind.callTree": [{ id: string } & TreeQuery, TreeRows];
  "remind.showValues": [{ id: string } & ValueChoice, { label: string | null }];
  "remind.predictDoctests": [Place, Doctests];
  "remind.explainRisk": [Place, RiskExplanation];
  "remind.showTrace": [ResultReference, TraceView];
  "remind.runAndCompare": [ResultReference, Comparison];
  "remind.describeEngine": [{ uri?: string }, EngineDescription];
  "remind.previewContext": [
    Place & { call: string },
    { text: string; destination: string; files: string[]; notes: string[] },
  ];
  "remind.saveAsTest": [ResultReference, AddedTest];
  "remind.suggestInputs": [Place, Suggestions];
  "remind.reachLine": [Place, { id: string | null; message: string }];
  "remind.compareWithCommit": [Partial<Place>, CommitComparison];
  "remind.showDifference": [{ id: string }, { before: string; after: string }];
  "remind.keepDifference": [{ id: string }, Prediction];
  "remind.saveDifference": [{ id: string; expecting: string }, AddedTest];
  "remind.clear": [Record<string, never>, { cleared: number }];
  "remind.studyChoices": [Record<string, never>, { benchmarks: Choice[]; methods: Choice[] }];
  "remind.estimateStudy": [Study, { message: string; noBoundary: string | null }];
  "remind.runStudy": [Study, StudyOutcome];
  "remind.listStudies": [Record<string, never>, { studies: PastStudy[] }];
}
