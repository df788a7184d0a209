"""Packages the VS Code extension, with its server and its Marketplace page.

    python scripts/build_vsix.py [--public-url URL] [FILE]

It needs the extra `dev`, and `npm install` in client/.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from light_requirements import requirements

ROOT = Path(__file__).resolve().parents[1]
CLIENT = ROOT / "client"
BUNDLED = CLIENT / "bundled"

RELATIVE_LINK = re.compile(r"(!?)\[([^][]*)\]\((?!\w+:|#)([^)#\s]+)([^)\s]*)\)")


def bundle_server() -> None:
    _run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", BUNDLED)
    for name, lines in (("light", requirements()), ("reports", requirements(reports=True))):
        (BUNDLED / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    _run(
        *(sys.executable, "-m", "uv", "pip", "compile", "--universal", "--python-version", "3.11"),
        *("--quiet", "--no-header", "--no-annotate", "--python", sys.executable),
        *("--output-file", BUNDLED / "pinned.txt", BUNDLED / "light.txt"),
    )


def bundle_page(page: Path, public_url: str | None) -> None:
    """A packaged page cannot reach the checkout, so its links go to `public_url`, or become text.

    Its pictures are packaged too, but VS Code and the Marketplace fetch pictures by https alone.
    """

    def moved(link: re.Match[str]) -> str:
        is_picture, text, file, section = link.groups()
        path = (page.parent / file).resolve().relative_to(ROOT).as_posix()
        if public_url:
            return f"{is_picture}[{text}]({public_url.rstrip('/')}/{path}{section})"
        if not is_picture:
            return text
        return f"![{text}](bundled/{Path(shutil.copy(ROOT / path, BUNDLED)).name})"

    text = RELATIVE_LINK.sub(moved, page.read_text(encoding="utf-8"))
    (BUNDLED / page.name).write_text(text, encoding="utf-8")


def _run(*words: str | Path, cwd: Path = ROOT) -> None:
    if status := subprocess.run(words, cwd=cwd, check=False).returncode:
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, default=ROOT / "dist" / "remind.vsix")
    parser.add_argument("--public-url", help="the https address that serves this checkout's files")
    arguments = parser.parse_args()
    npm = shutil.which("npm") or sys.exit("Packaging the extension needs Node.js 20, with npm.")
    for folder in (BUNDLED, CLIENT / "dist"):
        shutil.rmtree(folder, ignore_errors=True)
    bundle_server()
    for page in (CLIENT / "README.md", ROOT / "CHANGELOG.md"):
        bundle_page(page, arguments.public_url)
    shutil.copy(ROOT / "LICENSE", CLIENT)
    arguments.file.parent.mkdir(parents=True, exist_ok=True)
    _run(npm, "run", "build", cwd=CLIENT)
    _run(npm, "run", "package", "--", "--out", arguments.file.resolve(), cwd=CLIENT)


if __name__ == "__main__":
    main()
