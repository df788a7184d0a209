/** Installs packages with uv where it is there, and else with pip. */

import { join } from "node:path";

import { log } from "../log";
import { messageOf } from "../messages";
import type { Bundle } from "./bundle";
import { type Launch, run, runPython } from "./processes";
import type { BasePython } from "./python";

/** pip fetches one package at a time, on one core, so several share a list of pinned ones. */
const PIPS_AT_ONCE = 4;

/** Python compiles the few modules that it imports sooner than pip would compile them all. */
const PIP_OPTIONS = [
  "--no-compile",
  "--no-user",
  "--no-input",
  "--no-warn-script-location",
  "--disable-pip-version-check",
];

export interface Tools {
  base: BasePython;
  uv: string | undefined;
}

export function pythonIn(environment: string): string {
  return join(environment, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
}

/**
 * Makes an environment of the `pinned` packages, which need no resolving. That can fail where
 * `ranges` would not: a mirror lacks a version, a new Python has no wheel of it, or only pip has
 * been told of the index. So pip then resolves those.
 */
export async function makeEnvironment(
  folder: string,
  { wheel, pinned, ranges }: Bundle,
  { base, uv }: Tools,
  launch: Launch,
): Promise<void> {
  const python = pythonIn(folder);
  const empty = () =>
    runPython(base.path, ["-m", "venv", "--clear", "--without-pip", folder], launch);
  const exactly = ["--no-deps", "--only-binary", ":all:"];
  const packages = [wheel, ...pinned];
  await empty();
  try {
    if (uv) {
      await uvInstall(uv, python, [...exactly, ...packages], launch);
    } else {
      const pip = await pipFor(python, base, launch);
      const shares = dealt(packages, PIPS_AT_ONCE);
      await allEnded(shares.map((share) => pip([...exactly, "--ignore-installed", ...share])));
    }
  } catch (error) {
    leaveToPip(error, base, launch);
    await empty();
    const pip = await pipFor(python, base, launch);
    await pip(ranges);
    await pip(["--no-deps", wheel]);
  }
}

/** Installs packages for an environment's Python, into a folder of their own. */
export async function installApart(
  folder: string,
  requirements: string[],
  python: string,
  { base, uv }: Tools,
  launch: Launch,
): Promise<void> {
  const words = ["--target", folder, ...requirements];
  if (uv) {
    try {
      await uvInstall(uv, python, words, launch);
      return;
    } catch (error) {
      leaveToPip(error, base, launch);
    }
  }
  const pip = await pipFor(python, base, launch);
  await pip(["--upgrade", ...words]);
}

/** Throws the error again, unless a further attempt with pip can follow it. */
function leaveToPip(error: unknown, base: BasePython, launch: Launch): void {
  if (launch.signal?.aborted || !(base.pipRunner ?? base.hasEnsurepip)) throw error;
  log.warn(`${messageOf(error)} Trying again, with pip's own choice of versions.`);
}

async function uvInstall(uv: string, python: string, words: string[], launch: Launch) {
  log.info(`Installing with ${uv}.`);
  await run(uv, ["pip", "install", "--color", "never", "--python", python, ...words], launch);
}

/** `pip install` for an environment. Putting pip into it takes seconds, so that is the last resort. */
async function pipFor(python: string, { pipRunner }: BasePython, launch: Launch) {
  log.info("Installing with pip.");
  if (!pipRunner) await runPython(python, ["-m", "ensurepip"], launch);
  const pip = pipRunner ? [pipRunner] : ["-m", "pip"];
  return (words: string[]) =>
    runPython(python, [...pip, "install", ...PIP_OPTIONS, ...words], launch);
}

function dealt(items: string[], hands: number): string[][] {
  return Array.from({ length: hands }, (_, hand) => items.filter((_, at) => at % hands === hand));
}

/** Unlike `Promise.all`, it leaves nothing at work when it fails. */
async function allEnded(work: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}
