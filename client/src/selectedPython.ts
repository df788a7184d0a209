/** The interpreters that the user has selected in the Python extension, if that is installed. */

import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import { type Disposable, extensions, workspace } from "vscode";

import { log } from "./log";
import { messageOf } from "./messages";

/** By the URI of each workspace folder, and under `""` for a file that lies in none. */
export async function selectedPythons(): Promise<Record<string, string>> {
  const environments = (await pythonExtension())?.environments;
  if (!environments) return {};
  const resources = [undefined, ...(workspace.workspaceFolders ?? []).map(({ uri }) => uri)];
  return Object.fromEntries(
    resources
      .map(
        (uri) => [uri?.toString() ?? "", environments.getActiveEnvironmentPath(uri).path] as const,
      )
      // The extension says `python` until it has chosen one.
      .filter(([, path]) => path !== "python"),
  );
}

export async function onDidSelectPython(listener: () => void): Promise<Disposable | undefined> {
  return (await pythonExtension())?.environments.onDidChangeActiveEnvironmentPath(listener);
}

/** It is left alone in an untrusted workspace, because it starts interpreters as it activates. */
async function pythonExtension(): Promise<PythonExtension | undefined> {
  if (!workspace.isTrusted || !extensions.getExtension(PVSC_EXTENSION_ID)) return undefined;
  try {
    return await PythonExtension.api();
  } catch (error) {
    log.warn(`The Python extension did not start: ${messageOf(error)}`);
    return undefined;
  }
}
