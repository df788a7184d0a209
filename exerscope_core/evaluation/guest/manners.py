"""What a call that is not made is taken to do, going by its name."""

import re

_LOGGING = frozenset("debug info warn warning error exception critical log".split())  # noqa: SIM905
_SENDING = frozenset(
    """send sendall sendmail post put patch delete remove unlink rmtree rename write writelines
    writerow writerows dump save store insert upsert execute executemany commit rollback publish
    emit notify record track report upload enqueue push request system run call mkdir makedirs copy
    move set sleep""".split()  # noqa: SIM905
)
_NEVER_FAILING = frozenset(
    """time monotonic perf process now utcnow today localtime gmtime strftime sleep random randint
    randrange uniform gauss choice choices sample shuffle uuid1 uuid4 urandom token getenv getcwd
    getpid exists isfile isdir is hash""".split()  # noqa: SIM905
)
_CHECKING = frozenset(
    "abort exit quit fail skip raise assert check validate verify ensure require".split()  # noqa: SIM905
)
_PRINTING = frozenset({"print", "pprint", "pp", "echo", "secho"})
_STORING = frozenset(
    """append appendleft insert setdefault get pop put put_nowait setattr dict partial field
    SimpleNamespace __init__ __setattr__ __setitem__""".split()  # noqa: SIM905
)
_FIRST_WORD = re.compile(r"_*([A-Za-z][a-z0-9]*)")


def _verb(name: str) -> str:
    found = _FIRST_WORD.match(name)
    return found[1].lower() if found else ""


def sends(name: str) -> bool:
    """It has an effect outside, and only reads its arguments."""
    return _verb(name) in _SENDING


def logs(name: str) -> bool:
    return _verb(name) in _LOGGING


def never_fails(name: str) -> bool:
    return _verb(name) in _NEVER_FAILING or logs(name)


def checks(name: str) -> bool:
    """Raising an exception is what it is there for."""
    return _verb(name) in _CHECKING


def prints(name: str) -> bool:
    return name in _PRINTING


def stores(name: str) -> bool:
    """In the standard library, it keeps an argument without looking at it."""
    return name in _STORING
