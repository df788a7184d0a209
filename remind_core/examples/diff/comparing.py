"""Compares each function that an edit touches with its version at a git revision."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError
from exerscope_core.evaluation.probes import LoadingError
from exerscope_core.program import EngineSettings
from remind_core.examples.call_sites import is_test_file
from remind_core.examples.diff.comparison import Comparison, FunctionComparison
from remind_core.examples.diff.function_search import FunctionSearch
from remind_core.examples.diff.git import Repository
from remind_core.examples.diff.revisions import Revision
from remind_core.examples.diff.signatures import compare_signatures
from remind_core.examples.diff.touched import Surveyor, Touched, Versions
from remind_core.examples.search.budget import Progress, SearchOptions
from remind_core.examples.search.subject import KnownCalls


def compare(
    folder: Path,
    base: str = "HEAD",
    paths: Sequence[Path] = (),
    *,
    functions: Sequence[str] = (),
    workspace: Path | None = None,
    buffers: Mapping[Path, str] | None = None,
    settings: EngineSettings | None = None,
    assume: Sequence[str] = (),
    calls: KnownCalls = lambda _path, _function: (),
    options: SearchOptions | None = None,
    on_result: Callable[[Comparison], None] = lambda _: None,
) -> Comparison:
    """Compares the working tree of the repository around `folder` with the revision `base`.

    `paths` and `functions` narrow which functions are compared, while an edit anywhere counts.
    `buffers` stand in for files. `on_result` is called each time a function has been added to the
    comparison. It blocks, and raises `InputError` if there is no such repository or revision.
    """
    options = options or SearchOptions()
    for given in filter(None, (folder, workspace)):
        if not given.is_dir():
            raise InputError(f"{given} is not a folder.")
    unsaved = {real_path(path): text for path, text in (buffers or {}).items()}
    revision = Revision(Repository.around(folder), base, unsaved, options.may_use)
    comparison = Comparison(base, revision.top)
    is_wanted = _filter(revision, paths)
    with tempfile.TemporaryDirectory(prefix="remind-old-", ignore_cleanup_errors=True) as scratch:
        root = workspace and real_path(workspace)
        versions = Versions(
            revision,
            real_path(Path(scratch)),
            root,
            unsaved,
            settings or EngineSettings(),
            (*assume,),
        )
        survey = Surveyor(versions, is_wanted).survey(options.cancel)
        comparison.added, comparison.removed = survey.added, survey.removed
        comparison.renamed = survey.renamed
        for name, reason in survey.unreadable.items():
            comparison.functions.append(
                FunctionComparison(name, revision.top, "<module>", 1, reason=reason)
            )
            on_result(comparison)
        touched = [one for one in survey.touched if not functions or one.name[1] in functions]
        for done, one in enumerate(touched):

            def progress(tried: int, name: str = one.name[1], done: int = done) -> None:
                options.progress(Progress(name, tried, done, len(touched)))

            progress(0)
            comparison.functions.append(_compare_function(one, revision, calls, options, progress))
            on_result(comparison)
    comparison.cancelled = options.cancel.is_set()
    return comparison


def _filter(revision: Revision, paths: Sequence[Path]) -> Callable[[str], bool]:
    """Tests are left out unless they are asked for: they take no arguments worth a search."""
    names = []
    for path in paths:
        real = real_path(path)
        if not real.is_relative_to(revision.top):
            raise InputError(f"{path} lies outside the repository {revision.top}.")
        names.append(name := real.relative_to(revision.top))
        if not os.path.exists(real) and not any(
            Path(m).is_relative_to(name) for m in revision.modules
        ):
            raise InputError(f"There is no {path}, in the working tree or at {revision.name}.")

    def is_wanted(file: str) -> bool:
        within = [name for name in names or [Path()] if Path(file).is_relative_to(name)]
        return any(
            name == Path(file) or not is_test_file(Path(file).relative_to(name).as_posix())
            for name in within
        )

    return is_wanted


def _compare_function(
    touched: Touched,
    revision: Revision,
    calls: KnownCalls,
    options: SearchOptions,
    progress: Callable[[int], None],
) -> FunctionComparison:
    code = touched.new_code
    file, line = code.project.entry.file.name, touched.new.node.lineno
    result = FunctionComparison(file, code.root, touched.name[1], line)
    signatures = compare_signatures(touched.old, touched.new)
    if options.cancel.is_set():
        result.reason = "The search was cancelled."
    elif not signatures.is_comparable:
        result.reason = signatures.sentence
    else:
        result.notes += filter(None, [signatures.sentence])
        known = calls(code.path, touched.new.qualname)
        try:
            search = FunctionSearch(
                touched, signatures.renamed or {}, known, revision.not_copied, options
            )
            search.run(result, progress)
        except LoadingError as error:
            is_old = error.program.project and error.program.project.root != code.root
            version = f"version at {revision.name}" if is_old else "working tree's version"
            result.reason = f"The {version} does not load. {error}"
        except InputError as error:
            result.reason = str(error)
    return result
