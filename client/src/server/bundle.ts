/** What `make vsix` has put into the extension for its server. */

import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ExtensionContext } from "vscode";

export interface Bundle {
  wheel: string;
  /** The requirements of the editor. */
  ranges: string[];
  /** The same with all that they need, for every platform, each at one version. */
  pinned: string[];
  /** The further requirements of a benchmark's report. */
  reports: string[];
}

export async function readBundle(context: ExtensionContext): Promise<Bundle> {
  const folder = context.asAbsolutePath("bundled");
  const names = existsSync(folder) ? await readdir(folder) : [];
  const wheel = names.find((name) => name.endsWith(".whl"));
  if (!wheel) throw new Error("This build has no server in it. Package it with `make vsix`.");
  const lines = async (name: string) =>
    (await readFile(join(folder, name), "utf8")).split(/\r?\n/).filter(Boolean);
  return {
    wheel: join(folder, wheel),
    ranges: await lines("light.txt"),
    pinned: await lines("pinned.txt"),
    reports: await lines("reports.txt"),
  };
}
