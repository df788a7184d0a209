"""Lists ReMind's dependencies without those that only reports need.

    python scripts/light_requirements.py [--reports] [FILE]

It needs only Python 3.11. `[tool.light-requirements]` in pyproject.toml says what is left out.
"""

import argparse
import re
import tomllib
from pathlib import Path

PYPROJECT = Path(__file__).resolve().parents[1] / "pyproject.toml"


def requirements(*, reports: bool = False) -> list[str]:
    """The light set or, with `reports`, the rest."""
    settings = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))
    left_out = settings["tool"]["light-requirements"]["reports-only"]
    return [
        requirement
        for requirement in settings["project"]["dependencies"]
        if (re.split(r"[^\w.-]", requirement)[0] in left_out) == reports
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, help="where to write; default: the screen")
    parser.add_argument("--reports", action="store_true", help="list what is left out instead")
    arguments = parser.parse_args()
    text = "".join(f"{line}\n" for line in requirements(reports=arguments.reports))
    if arguments.file:
        arguments.file.write_text(text, encoding="utf-8")
    else:
        print(text, end="")


if __name__ == "__main__":
    main()
