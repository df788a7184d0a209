/** Child processes that the user's project cannot reach into. */

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

import { log } from "../log";

export interface Launch {
  /** A folder of the extension's own. Tools such as pyenv read files in the current one. */
  cwd: string;
  signal?: AbortSignal;
  onLine?: (line: string) => void;
}

/** These would make pip install somewhere other than our environment. */
const REDIRECTS = /^PIP_(TARGET|PREFIX|ROOT|USER|PYTHON)$/i;

/** Runs Python in isolated mode, with no buffer between it and `onLine`. */
export function runPython(python: string, words: string[], launch: Launch): Promise<string> {
  return run(python, ["-I", "-u", "-X", "utf8", ...words], launch);
}

/**
 * Returns what the program printed. A failure carries its last words. Even after an abort, this
 * waits for the program to end, so that the caller may delete what it was writing.
 */
export function run(program: string, words: string[], launch: Launch): Promise<string> {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name)),
  );
  const child = spawn(program, words, {
    cwd: launch.cwd,
    signal: launch.signal,
    env,
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  const printed: string[] = [];
  const complaints: string[] = [];
  createInterface(child.stdout).on("line", (line) => {
    printed.push(line);
    launch.onLine?.(line);
  });
  createInterface(child.stderr).on("line", (line) => {
    if (line.trim()) complaints.push(line.trim());
    (launch.onLine ?? ((text: string) => log.warn(text)))(line);
  });
  return new Promise((resolve, reject) => {
    child.on("error", (error) => {
      if (child.pid === undefined) reject(error);
      else child.once("exit", () => reject(error));
    });
    child.on("close", (status, signal) => {
      if (status === 0) resolve(printed.join("\n"));
      else reject(new Error(complaints.at(-1) ?? `It ended with ${String(status ?? signal)}.`));
    });
  });
}
