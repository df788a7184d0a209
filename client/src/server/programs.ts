/** Finds programs on this machine, and never in the user's project. */

import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";
import { workspace } from "vscode";

const IS_WINDOWS = process.platform === "win32";

/** An editor's PATH can lack these: it was started from the Dock, or before an installer ran. */
const USUAL_FOLDERS = [
  join(homedir(), ".local", "bin"),
  ...(process.platform === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : []),
  ...(IS_WINDOWS ? ["Programs/Python/Launcher", "Microsoft/WindowsApps"] : []).map((folder) =>
    join(process.env.LOCALAPPDATA ?? "", folder),
  ),
];

/** The paths of the programs with these names, in the order of PATH. */
export function findPrograms(...names: string[]): string[] {
  const files = names.map((name) => (IS_WINDOWS ? `${name}.exe` : name));
  const folders = new Set([...(process.env.PATH ?? "").split(delimiter), ...USUAL_FOLDERS]);
  return [...folders]
    .filter((folder) => isAbsolute(folder) && !inProject(folder))
    .flatMap((folder) => {
      const listed = namesIn(folder);
      return files.filter((file) => listed.has(file)).map((file) => join(folder, file));
    });
}

/** A program from the Microsoft Store is an alias. It is listed and runs, but `stat` fails on it. */
function namesIn(folder: string): Set<string> {
  try {
    return new Set(readdirSync(folder).map((name) => (IS_WINDOWS ? name.toLowerCase() : name)));
  } catch {
    return new Set();
  }
}

/** A project's own environment can run the project's code as it starts. Home is no project. */
export function inProject(path: string): boolean {
  return (workspace.workspaceFolders ?? []).some(
    ({ uri }) => contains(uri.fsPath, path) && !contains(uri.fsPath, homedir()),
  );
}

function contains(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}
