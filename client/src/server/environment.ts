/**
 * The server's own Python environment, one for each bundled wheel and `remind.basePython`.
 *
 * Each attempt gets a new folder, which counts only once it holds a marker. So two windows need no
 * lock, and an install that is cut short is never used.
 */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ExtensionContext } from "vscode";

import { log } from "../log";
import { messageOf } from "../messages";
import { pythonSetting } from "../settings";
import { type Bundle, readBundle } from "./bundle";
import { makeEnvironment, pythonIn } from "./installers";
import { installWithProgress } from "./installProgress";
import { runPython } from "./processes";
import { findPrograms } from "./programs";
import { findBasePython } from "./python";

const MARKER = "installed";
const DAY_MILLISECONDS = 24 * 60 * 60 * 1000;

export interface Environment {
  python: string;
  cwd: string;
  /** Whether the extension made it. Nothing is installed into any other. */
  own: boolean;
}

export async function prepareEnvironment(
  context: ExtensionContext,
  signal: AbortSignal,
): Promise<Environment> {
  const cwd = join(context.globalStorageUri.fsPath, "environments");
  await mkdir(cwd, { recursive: true });
  const chosen = pythonSetting("serverPython");
  if (chosen) {
    log.info(`Using ${chosen}, from remind.serverPython.`);
    if (await hasServer(chosen, cwd)) return { python: chosen, cwd, own: false };
    throw new Error(`remind.serverPython is ${chosen}, which is not a Python with ReMind in it.`);
  }
  const bundle = await readBundle(context);
  const digest = createHash("sha256")
    .update(await readFile(bundle.wheel))
    .update(bundle.pinned.join("\n"))
    .update(pythonSetting("basePython"));
  const prefix = `${digest.digest("hex").slice(0, 12)}-`;
  const folder = (await findInstalled(cwd, prefix)) ?? (await install(bundle, cwd, prefix, signal));
  await utimes(folder, new Date(), new Date());
  log.info(`Using the environment ${folder}.`);
  // Another window may still be installing, or running an older version, so this is patient.
  const patience = (other: string) => (existsSync(join(other, MARKER)) ? 30 : 1);
  removeIdle(cwd, patience).catch((error: unknown) => log.warn(messageOf(error)));
  return { python: pythonIn(folder), cwd, own: true };
}

/** An environment breaks when the Python that it was made from is removed or upgraded. */
async function hasServer(python: string, cwd: string): Promise<boolean> {
  return runPython(python, ["-c", "import remind_server"], { cwd }).then(
    () => true,
    () => false,
  );
}

async function findInstalled(root: string, prefix: string): Promise<string | undefined> {
  for (const name of (await readdir(root)).sort()) {
    const folder = join(root, name);
    const finished = name.startsWith(prefix) && existsSync(join(folder, MARKER));
    if (finished && (await hasServer(pythonIn(folder), root))) return folder;
  }
  return undefined;
}

async function install(
  bundle: Bundle,
  cwd: string,
  prefix: string,
  signal: AbortSignal,
): Promise<string> {
  const [uv] = findPrograms("uv");
  const tools = { base: await findBasePython(cwd, uv), uv };
  const folder = await mkdtemp(join(cwd, prefix));
  await installWithProgress("its server", folder, { cwd, signal }, (launch) =>
    makeEnvironment(folder, bundle, tools, launch),
  );
  await writeFile(join(folder, MARKER), "");
  return folder;
}

/** Deletes each folder in `root` that has not been touched for its number of `days`. */
export async function removeIdle(root: string, days: (folder: string) => number): Promise<void> {
  for (const name of await readdir(root)) {
    const folder = join(root, name);
    const idleDays = (Date.now() - (await stat(folder)).mtimeMs) / DAY_MILLISECONDS;
    if (idleDays > days(folder)) await rm(folder, { recursive: true, force: true });
  }
}
