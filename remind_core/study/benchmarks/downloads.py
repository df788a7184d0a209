"""Fetches a benchmark from its official home, once, into the cache."""

import json
import os
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from filelock import FileLock

from exerscope_core.context.user_folders import cache_folder
from exerscope_core.errors import InputError
from remind_core.study.benchmarks.livecodebench import release_files

_EVALPLUS = "https://github.com/evalplus/humanevalplus_release/releases/download/v0.1.10"
_EXERSCOPE = "https://github.com/Intelligent-CAT-Lab/ExeRScope/archive/HEAD.tar.gz"
HOMES = {
    "humaneval": "https://github.com/openai/human-eval/raw/master/data/HumanEval.jsonl.gz",
    "humaneval+": f"{_EVALPLUS}/HumanEvalPlus.jsonl.gz",
    "humaneval+mini": f"{_EVALPLUS}/HumanEvalPlus-Mini.jsonl.gz",
    "cruxeval": "https://github.com/facebookresearch/cruxeval/raw/main/data/cruxeval.jsonl",
    "livecodebench": (
        "https://huggingface.co/datasets/livecodebench/code_generation_lite/resolve/main"
    ),
    "livecodebench-execution": (
        "https://datasets-server.huggingface.co/rows"
        "?dataset=livecodebench/execution-v2&config=default&split=test"
    ),
    "avatar": _EXERSCOPE,
    "classeval": _EXERSCOPE,
}
MIRROR_VARIABLE = "REMIND_DATA_MIRROR"

_PAGE_ROWS = 100
_MAX_PAGES = 100
_MAX_MEMBER_BYTES = 5_000_000


def fetch(name: str, release: str | None, notify: Callable[[str], None]) -> list[Path]:
    """The benchmark's files, or its folder. Only a whole download is ever put in place."""
    wanted, make = _wanted(name, release)
    for target, url in wanted.items():
        if not target.exists():
            notify(f"Downloading {_address(url)} to {target}.")
            _put_in_place(make, url, target)
    return list(wanted)


def is_fetched(name: str, release: str | None) -> bool:
    return all(target.exists() for target in _wanted(name, release)[0])


def _wanted(name: str, release: str | None) -> tuple[dict[Path, str], Callable[[str, Path], None]]:
    """The address of each path in the cache, and the function that downloads one to the other."""
    folder, home = cache_folder() / "benchmarks", HOMES[name]
    make: Callable[[str, Path], None] = _download
    if name == "livecodebench":
        wanted = {folder / name / file: f"{home}/{file}" for file in release_files(release)}
    elif name == "livecodebench-execution":
        wanted, make = {folder / f"{name}.jsonl": home}, _download_rows
    elif home == _EXERSCOPE:
        wanted, make = {folder / name: home}, _download_folders
    else:
        wanted = {folder / PurePosixPath(home).name: home}
    return wanted, make


def _put_in_place(make: Callable[[str, Path], None], url: str, target: Path) -> None:
    scratch = target.with_name(f"{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if target.exists():  # Another process was quicker.
                return
            shutil.rmtree(scratch, ignore_errors=True)  # What a killed process left.
            scratch.mkdir()
            try:
                make(url, scratch / target.name)
                (scratch / target.name).replace(target)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None


def _address(url: str) -> str:
    mirror = os.environ.get(MIRROR_VARIABLE)
    return f"{mirror.rstrip('/')}/{url.removeprefix('https://')}" if mirror else url


def _failed(url: str, cause: object) -> InputError:
    return InputError(
        f"Cannot download {_address(url)} ({cause}): try again, or give the path of a copy."
    )


def _download(url: str, target: Path) -> None:
    import httpx2

    try:
        with httpx2.stream("GET", _address(url), follow_redirects=True, timeout=60) as response:
            if response.status_code != 200:
                raise _failed(url, f"status {response.status_code}")
            if response.headers.get("content-type", "").startswith("text/html"):
                raise _failed(url, "a web page came instead of the data")
            with target.open("wb") as file:
                file.writelines(response.iter_bytes())
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _failed(url, str(error) or type(error).__name__) from None


def _download_rows(url: str, target: Path) -> None:
    """The home keeps this set as Parquet, and serves its rows as pages of JSON."""
    page = target.with_name("page")
    with target.open("w", encoding="utf-8") as file:
        for offset in range(0, _MAX_PAGES * _PAGE_ROWS, _PAGE_ROWS):
            _download(f"{url}&offset={offset}&length={_PAGE_ROWS}", page)
            try:
                content = json.loads(page.read_bytes())
                file.writelines(json.dumps(item["row"]) + "\n" for item in content["rows"])
                if offset + _PAGE_ROWS >= content["num_rows_total"]:
                    return
            except (ValueError, LookupError, TypeError):
                raise _failed(url, "the reply is not a page of rows") from None
    raise _failed(url, f"it has more than {_MAX_PAGES * _PAGE_ROWS:,} rows")


def _download_folders(url: str, target: Path) -> None:
    """Takes `dataset/<set>/<id>/<file>` from the repository's archive, and nothing else."""
    archive = target.with_name("archive")
    _download(url, archive)
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                parts = member.name.split("/")
                wanted = [part.lower() for part in parts[-4:-2]] == ["dataset", target.name]
                is_plain = not any(p.startswith(".") or {"\\", ":"} & set(p) for p in parts[-2:])
                if wanted and is_plain and member.isfile() and member.size <= _MAX_MEMBER_BYTES:
                    _extract(tar, member, target.joinpath(*parts[-2:]))
    except (tarfile.TarError, EOFError):
        raise _failed(url, "the archive is damaged") from None
    if not target.exists():
        raise _failed(url, f"the archive has no dataset/{target.name}")


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    if content := tar.extractfile(member):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.read())
