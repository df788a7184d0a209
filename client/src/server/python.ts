/** Finds a Python to build the server's environment from. */

import { log } from "../log";
import { messageOf } from "../messages";
import { pythonSetting } from "../settings";
import { commandForPip, commandForPython, NoPython } from "./advice";
import { run, runPython } from "./processes";
import { findPrograms, inProject } from "./programs";

const NAMES = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];

const PROBE_MILLISECONDS = 60_000;

const PROBE = `
import sys
if sys.version_info < (3, 11):
    sys.exit("It is Python %d.%d." % sys.version_info[:2])
import json, os, venv
from importlib.util import find_spec
pip = find_spec("pip")
runner = pip and pip.origin and os.path.join(os.path.dirname(pip.origin), "__pip-runner__.py")
print(json.dumps({
    "path": sys.executable,
    "version": "%d.%d" % sys.version_info[:2],
    "pipRunner": runner if runner and os.path.exists(runner) else None,
    "hasEnsurepip": bool(find_spec("ensurepip")),
}))
`;

export interface BasePython {
  path: string;
  version: string;
  /** The script behind `pip --python`. Another Python that runs it has pip without installing it. */
  pipRunner: string | null;
  /** Debian and Ubuntu leave `ensurepip` out, until `python3-venv` is installed. */
  hasEnsurepip: boolean;
}

/** The first Python from which an environment can be made and filled. */
export async function findBasePython(cwd: string, uv: string | undefined): Promise<BasePython> {
  const chosen = pythonSetting("basePython");
  let refusal = "";
  let withoutPip: BasePython | undefined;
  for await (const candidate of chosen ? [chosen] : candidates(cwd, uv)) {
    try {
      const python = await describePython(candidate, cwd);
      if (uv ?? python.pipRunner ?? python.hasEnsurepip) {
        log.info(`Using Python ${python.version} at ${python.path}.`);
        return python;
      }
      log.info(`Passed over ${candidate}: It has no pip.`);
      withoutPip ??= python;
    } catch (error) {
      const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
      refusal = missing ? "There is no such program." : messageOf(error);
      log.info(`Passed over ${candidate}: ${refusal}`);
    }
  }
  if (withoutPip) {
    throw new NoPython(`It needs pip, and ${withoutPip.path} has none.`, commandForPip(withoutPip));
  }
  const need = "It needs Python 3.11 or later";
  if (chosen) throw new Error(`${need}. Change or clear remind.basePython. ${chosen}: ${refusal}`);
  throw new NoPython(`${need}, and found none.`, commandForPython(uv));
}

async function describePython(path: string, cwd: string): Promise<BasePython> {
  const signal = AbortSignal.timeout(PROBE_MILLISECONDS);
  const printed = await runPython(path, ["-c", PROBE], { cwd, signal });
  return JSON.parse(printed.split("\n").at(-1) ?? "") as BasePython;
}

/** Those on PATH, and then those that Windows' `py` launcher or uv knows of. */
async function* candidates(cwd: string, uv: string | undefined): AsyncGenerator<string> {
  yield* findPrograms(...NAMES);
  const ask = async (program: string | undefined, words: string[], path: RegExp) => {
    const signal = AbortSignal.timeout(PROBE_MILLISECONDS);
    const printed = program && (await run(program, words, { cwd, signal }).catch(() => ""));
    return (printed?.match(path) ?? []).filter((found) => !inProject(found));
  };
  if (process.platform === "win32") {
    // The launcher's lines read ` -V:3.13 *        C:\Program Files\Python313\python.exe`.
    yield* await ask(findPrograms("py")[0], ["-0p"], /\b[a-z]:\\.*\.exe/gi);
  }
  yield* await ask(uv, ["python", "find", "--no-project", "--system", ">=3.11"], /.+/g);
}
