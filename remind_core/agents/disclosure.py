"""Decides whether a finding may be told to a model with the values that evaluation computed.

A value can be made from a secret in any number of ways, such as a slice, a length or a hash. So
where evaluation had something private to go on, no value is told, whatever it looks like.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from exerscope_core.context.gitignore import GitError, GitIgnore
from exerscope_core.context.narrowing.credentials import credentials_in_code
from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import read_source
from remind_core.checks.findings import Finding

_PIECE = 6
"""So many characters of a credential are taken as a sign of it, since long values are shortened."""
_WITHOUT_VALUES = {
    "infeasible-edge": "The code does not go from the step before to this statement.",
    "wrong-branch": "This condition or exception goes the other way.",
    "loop-count": "This loop runs another number of times.",
    "wrong-value": "A value in this step is wrong.",
}
_WRONG_ENDING = "The trace does not end as the code does."


class Disclosure:
    """For the evaluations of a program that read these files or, with `None`, for none."""

    def __init__(self, program: Program, files_read: Collection[str] | None) -> None:
        self._program = program
        self._names_read = files_read
        self.is_private = bool(program.credentials) or (
            files_read is not None and (bool(program.settings.env) or self._read_private_files())
        )
        """Whether its values may come from something that the model may not see."""

    def message(self, finding: Finding) -> str:
        """What a model is told of one of the checker's findings."""
        if self.allows(finding.message):
            return finding.message
        plain = _WITHOUT_VALUES.get(finding.kind, _WRONG_ENDING)
        return f"{plain} The right values are private, so work them out from the code."

    def allows(self, text: str) -> bool:
        """Whether text with evaluated values may be sent."""
        return not self.is_private and not any(piece in text for piece in self._unshown_pieces())

    def _files_read(self) -> Iterator[tuple[Path, Path]]:
        """The files that evaluation read, each by its given path and with links resolved."""
        if self._program.project:
            for name in self._names_read or ():
                path = self._program.project.root / name
                yield path, real_path(path)

    def _read_private_files(self) -> bool:
        """A model may see Python code that git does not ignore, and no file of data."""
        if (project := self._program.project) is None:
            return False
        git, entry = GitIgnore(project.root), project.root / self._program.entry.name
        try:
            return any(
                path.suffix != ".py" or not path.is_relative_to(project.root) or git.ignores(path)
                for paths in self._files_read()
                for path in paths
                if path != entry
            )
        except GitError:
            return True

    def _unshown_pieces(self) -> Iterator[str]:
        """Pieces of the credentials in code that was loaded, but not shown to the model."""
        program = self._program
        is_sent_whole = program.project is None and program.entry.shown is None
        if self._names_read is None or is_sent_whole:
            return
        texts = {file.whole or file.text for file in program.files}
        texts.update(file.text for file in (program.project.imported if program.project else ()))
        for _, real in self._files_read():
            with suppress(InputError):
                texts.add(read_source(real))
        for credential in (one for text in texts for one in credentials_in_code(text)):
            for start in range(max(len(credential) - _PIECE, 0) + 1):
                yield credential[start : start + _PIECE]
