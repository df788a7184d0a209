"""The rules of docs/architecture.md about who imports what."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.support.shared import ROOT

PACKAGES = ["exerscope_core", "remind_core", "server/remind_server"]
# These run in the sandbox or in a child process.
ELSEWHERE = (
    "exerscope_core/tracer/",
    "exerscope_core/evaluation/guest/",
    "remind_core/study/validating/judge.py",
)
TREES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes())
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def importers(library):
    return {
        name
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        for module in modules(node)
        if module.partition(".")[0] == library
    }


def modules(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module] if isinstance(node, ast.ImportFrom) and not node.level else []


def callers(*builtins):
    return {
        name
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in builtins
    }


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        ("remind_server", ("server/",)),
        ("remind_core", ("server/", "remind_core/")),
        ("pygls", ("server/remind_server/lsp/",)),
        ("lsprotocol", ("server/remind_server/lsp/",)),
        ("mcp", ("server/remind_server/mcp/",)),
        ("httpx2", ("remind_core/models/connection.py", "remind_core/study/benchmarks/")),
    ],
)
def test_only_its_own_layer_imports(library, allowed):
    found = importers(library)
    assert found
    assert not {name for name in found if not name.startswith(allowed)}


@pytest.mark.parametrize("library", ["server", "tests", "benchmarks", "pickle", "sklearn"])
def test_nothing_imports(library):
    assert not importers(library)


def dotted(name):
    return name.removeprefix("server/").removesuffix(".py").replace("/", ".")


def test_no_files_import_each_other_in_a_cycle():
    """Imports inside functions and under `TYPE_CHECKING` count too."""
    files = {dotted(name).removesuffix(".__init__"): name for name in TREES}

    def imported(name):
        package = dotted(name).rpartition(".")[0]
        for node in ast.walk(TREES[name]):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    yield inner if (inner := f"{base}.{alias.name}") in files else base

    graph = {module: set(imported(name)) & files.keys() for module, name in files.items()}
    assert graph["remind_core.predict"]
    TopologicalSorter(graph).prepare()


def test_the_stages_of_the_checks_import_only_earlier_ones():
    """`findings` is what the checks give back, so only the last stage makes any."""
    order = ["read", "align", "judge", "findings", "explain", "verdict"]

    def rank(module):
        part = module.removeprefix("remind_core.checks.").partition(".")[0]
        return (
            order.index(part) if module.startswith("remind_core.checks.") and part in order else -1
        )

    imports = {
        (dotted(name), module)
        for name, tree in TREES.items()
        if name.startswith("remind_core/checks/")
        for node in ast.walk(tree)
        for module in modules(node)
    }
    assert {rank(importer) for importer, _ in imports} >= set(range(len(order)))
    assert not {pair for pair in imports if rank(pair[1]) > rank(pair[0])}


def test_the_cores_never_print():
    assert not {name for name in callers("print") if not name.startswith(("server/", *ELSEWHERE))}


def test_our_own_process_executes_no_code():
    assert not {name for name in callers("exec", "eval") if not name.startswith(ELSEWHERE)}


@pytest.mark.parametrize(
    ("function", "module"), [("ast.parse", "source.py"), ("ast.unparse", "syntax/unparsing.py")]
)
def test_one_module_calls_what_knows_only_our_own_pythons_syntax(function, module):
    users = {
        name
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and ast.unparse(node) == function
    }
    assert {name for name in users if not name.startswith(ELSEWHERE)} == {
        f"exerscope_core/{module}"
    }


@pytest.mark.parametrize("command", ["predict", "inspect", "run", "risk"])
def test_heavy_libraries_load_on_first_use(command):
    code = f"import sys, remind_server.cli.{command}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx2", "scipy", "matplotlib", "networkx"} & set(loaded)
