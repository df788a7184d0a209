/** Finds a Python to build the server's environment from. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";
import { workspace } from "vscode";

import { log } from "../log";
import { messageOf } from "../messages";
import { pythonSetting } from "../settings";
import { runPython } from "./processes";

const NAMES =
  process.platform === "win32"
    ? ["python.exe", "python3.exe", "py.exe"]
    : ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];

/** An editor that was started from the Dock may not have these on its PATH. */
const MACOS_FOLDERS = process.platform === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : [];

const PROBE_MILLISECONDS = 60_000;

const PROBE = `
import sys
if sys.version_info < (3, 11):
    sys.exit("It is Python %d.%d." % sys.version_info[:2])
try:
    import ensurepip, venv
except ImportError:
    sys.exit("It cannot make environments. On Debian and Ubuntu, install python3-venv.")
print(sys.version.split()[0])
`;

/** The first Python that can make the server's environment. */
export async function findBasePython(cwd: string): Promise<string> {
  const chosen = pythonSetting("basePython");
  const candidates = chosen ? [chosen] : pythonsOnPath().filter((path) => !inProject(path));
  const refusals: string[] = [];
  for (const python of candidates) {
    try {
      const signal = AbortSignal.timeout(PROBE_MILLISECONDS);
      const version = await runPython(python, ["-c", PROBE], { cwd, signal });
      log.info(`Using Python ${version} at ${python}, from ${chosen ? "the settings" : "PATH"}.`);
      return python;
    } catch (error) {
      const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
      const refusal = `${python}: ${missing ? "There is no such program." : messageOf(error)}`;
      log.info(`Passed over ${refusal}`);
      refusals.push(refusal);
    }
  }
  const advice = "It needs Python 3.11 or later. Install one, or set remind.basePython.";
  throw new Error([advice, ...refusals.slice(0, 1)].join(" "));
}

function pythonsOnPath(): string[] {
  const folders = new Set([...(process.env.PATH ?? "").split(delimiter), ...MACOS_FOLDERS]);
  return [...folders]
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .filter((path) => existsSync(path));
}

/** A project's own environment can run the project's code as it starts. Home is no project. */
function inProject(path: string): boolean {
  return (workspace.workspaceFolders ?? []).some(
    ({ uri }) => contains(uri.fsPath, path) && !contains(uri.fsPath, homedir()),
  );
}

function contains(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}
