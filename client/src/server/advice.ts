/** The command that gives this machine a Python from which the server can be installed. */

import { existsSync, readFileSync } from "node:fs";

const THROUGH_UV =
  "curl -LsSf https://astral.sh/uv/install.sh | sh && ~/.local/bin/uv python install 3.13";

/** By a system's names. A release comes first where its own `python3` is too old. */
const PYTHON_COMMANDS: Record<string, string | undefined> = {
  win32: "winget install Python.Python.3.13",
  homebrew: "brew install python",
  bullseye: THROUGH_UV,
  focal: THROUGH_UV,
  jammy: "sudo apt install python3.11-venv",
  debian: "sudo apt install python3-venv",
  ubuntu: "sudo apt install python3-venv",
  fedora: "sudo dnf install python3.12",
  suse: "sudo zypper install python311",
  arch: "sudo pacman -S python",
  alpine: "sudo apk add python3",
};

export class NoPython extends Error {
  constructor(
    problem: string,
    readonly command: string,
  ) {
    super(`${problem} Run this in a terminal, and try again: ${command}`);
  }
}

export function commandForPython(uv: string | undefined): string {
  if (uv) return "uv python install 3.13";
  const commands = systemNames().map((name) => PYTHON_COMMANDS[name]);
  return commands.find(Boolean) ?? THROUGH_UV;
}

export function commandForPip({ version }: { version: string }): string {
  const hasApt = systemNames().some((name) => ["debian", "ubuntu"].includes(name));
  return hasApt ? `sudo apt install python${version}-venv` : commandForPython(undefined);
}

/** From the most specific to the most general, such as `jammy`, `ubuntu`, `debian`. */
function systemNames(): string[] {
  if (process.platform === "darwin") {
    return ["/opt/homebrew/bin/brew", "/usr/local/bin/brew"].some(existsSync) ? ["homebrew"] : [];
  }
  if (!existsSync("/etc/os-release")) return [process.platform];
  const release = readFileSync("/etc/os-release", "utf8");
  return ["UBUNTU_CODENAME", "VERSION_CODENAME", "ID", "ID_LIKE"].flatMap(
    (field) => new RegExp(`^${field}=["']?([^"'\\n]*)`, "m").exec(release)?.[1]?.split(" ") ?? [],
  );
}
