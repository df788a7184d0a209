/**
 * The libraries of a benchmark's report, which are installed when a benchmark first needs them.
 *
 * Each attempt gets a new folder in the environment, which counts only once a `.pth` file names it.
 * So two windows need no lock, and an install that is cut short is never used. A benchmark has a
 * process of its own, which reads that file as it starts, so the server goes on as it is.
 */

import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import type { ExtensionContext } from "vscode";

import { readBundle } from "./bundle";
import { type Environment, removeIdle } from "./environment";
import { installApart } from "./installers";
import { installWithProgress } from "./installProgress";
import { runPython } from "./processes";
import { findPrograms } from "./programs";
import { findBasePython } from "./python";

const SITE_PACKAGES = "import sysconfig; print(sysconfig.get_path('purelib'))";

export async function ensureReportLibraries(
  context: ExtensionContext,
  { python, cwd, own }: Environment,
  signal: AbortSignal,
): Promise<void> {
  if (!own) return;
  const packages = await runPython(python, ["-c", SITE_PACKAGES], { cwd });
  const pointer = join(packages, "remind-reports.pth");
  if (existsSync(pointer)) return;
  const { reports } = await readBundle(context);
  const [uv] = findPrograms("uv");
  const tools = { base: await findBasePython(cwd, uv), uv };
  const attempts = join(packages, "remind-reports");
  await mkdir(attempts, { recursive: true });
  await removeIdle(attempts, () => 1);
  const folder = await mkdtemp(join(attempts, "attempt-"));
  await installWithProgress("the libraries for reports", folder, { cwd, signal }, (launch) =>
    installApart(folder, reports, python, tools, launch),
  );
  // A relative path is all ASCII, and older Pythons read this file in the locale's encoding.
  const draft = join(folder, "pointer");
  await writeFile(draft, `${relative(packages, folder)}\n`);
  await rename(draft, pointer);
}
