"""Our tags and metrics beside those that ExeRScope's authors published for the same programs.

A program that differs is counted under the first kind of difference that its code allows.
"""

import ast
import json
from collections import Counter, defaultdict

from radon.complexity import cc_visit_ast

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.datasets.textfiles import json_lines
from exerscope_core.metrics.complexity import complexity
from exerscope_core.metrics.constructs import constructs
from exerscope_core.report.breakdowns import BINS, grouped
from exerscope_core.report.properties import measure_python
from exerscope_core.report.statistics import Share, spearman
from exerscope_core.runs import profile_many
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.reachability import reachable_code
from exerscope_core.traces.execution import Limits
from tests.support.published import ARTIFACT
from tests.support.shared import data, unpacked

TAGS = {
    **{name: name for name in ("basic", "if", "for", "while", "try")},
    "match": "switch",
    "nested-if": "nested_if",
    "nested-loop": "nested",
}
LOOPS = (ast.For, ast.While)
INNER_FRAMES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)


def compare_with_authors():
    tree = unpacked(ARTIFACT)
    published = tree / "Experiment_Results/result_stat"
    cases = read_dataset(tree / "dataset").cases
    _tags(cases, _by_id(json.loads(p.read_text()) for p in published.glob("Constructs/*.json")))
    cyclomatic = _by_id(json.loads((published / "CC/cc.json").read_text()).values())
    _cyclomatic(cases, cyclomatic)
    _correlations(tree, cyclomatic)
    _loop_lengths(cases, _by_id(json.loads((published / "LW/lw.json").read_text()).values()))


def _by_id(datasets):
    return {name: value for dataset in datasets for name, value in dataset.items()}


def _reached(case):
    return reachable_code(case.code, case.call) if case.call else case.code


def _nodes(case, kinds):
    return [node for node in ast.walk(parse(_reached(case))) if isinstance(node, kinds)]


def _tags_of(case, scopes=None):
    lines = lines_of(case.code)
    found = [t for s in scopes for t in constructs(s, lines)] if scopes else measure_python(case)[0]
    return {tag.construct for tag in found} - {"basic"} or {"basic"}


def _show(title, kinds):
    print(title)
    for kind, cases in sorted(kinds.items(), key=lambda item: -len(item[1])):
        sets = ", ".join(f"{name} {n}" for name, n in Counter(c.dataset for c in cases).items())
        print(f"  {len(cases):5} {kind} ({sets}), such as {cases[0].id}")


def _tags(cases, published):
    kinds = defaultdict(list)
    for case in (case for case in cases if case.id in published):
        theirs = {tag for tag, name in TAGS.items() if published[case.id][name]}
        for kind in set(_tag_differences(case, theirs)) or ["same"]:
            kinds[kind].append(case)
    _show(f"Tags of {len(published)} programs, of which one may differ in several ways", kinds)


def _tag_differences(case, theirs):
    ours, scopes = _tags_of(case), [parse(_reached(case))]
    if "@" in case.id and ours & TAGS.keys() != theirs:
        scopes = _tested_methods(case)
        narrowed = _tags_of(case, scopes)
        if narrowed & TAGS.keys() != ours & TAGS.keys():
            yield "only the tested method and those that it calls, not the test's others"
        ours = narrowed
    if theirs == {"basic"} and ours != theirs:
        if ours <= {"comprehension", "recursion"}:
            yield "basic for them: a comprehension or recursion"
        else:
            yield "basic for them, though it has an if or a loop"
        return
    nodes = [node for scope in scopes for node in ast.walk(scope)]
    for tag in (ours & TAGS.keys()) ^ theirs:
        yield _tag_difference(tag, theirs, nodes)


def _tag_difference(tag, theirs, nodes):
    is_if = tag.endswith("if")
    if tag in ("if", "for", "while") and tag not in theirs:
        if ("nested-if" if is_if else "nested-loop") in theirs:
            return "no if, for or while for them beside the nested tag"
    elif tag.startswith("nested"):
        kinds = ast.If if is_if else LOOPS
        outer = [node for node in nodes if isinstance(node, kinds)]
        in_body = any(isinstance(child, kinds) for node in outer for child in node.body)
        in_else = any(isinstance(child, kinds) for node in outer for child in node.orelse)
        if tag not in theirs and not in_body and not in_else:
            return "nested only for us: not a direct child"
        if tag in theirs and in_else and is_if:
            return "nested only for them: elif"
    return "no cause found"


def _tested_methods(case):
    """ClassEval's ids end in a method's name."""
    methods = {node.name: node for node in _nodes(case, ast.FunctionDef)}
    found, pending = {}, [case.id.rpartition(".")[2]]
    while pending:
        if (name := pending.pop()) in methods and name not in found:
            found[name] = methods[name]
            pending += [n.attr for n in ast.walk(methods[name]) if isinstance(n, ast.Attribute)]
    return [*found.values()]


def _cyclomatic(cases, theirs):
    kinds, pairs = defaultdict(list), defaultdict(list)
    plus = {
        row["task_id"].replace("/", "_"): row["prompt"] + row["canonical_solution"]
        for _, row in json_lines(data("HumanEvalPlus-Mini.jsonl.gz"))
    }
    for case in (case for case in cases if case.id in theirs):
        ours = measure_python(case)[1].cyclomatic
        pairs[case.dataset].append((ours, theirs[case.id]))
        kinds[_cyclomatic_difference(case, ours, theirs[case.id], plus.get(case.id))].append(case)
    _show(f"Cyclomatic complexity of {len(theirs)} programs", kinds)
    for name, values in pairs.items():
        print(f"  {name}: rho {spearman(*zip(*values, strict=True)).rho:.2f}, n {len(values)}")


def _cyclomatic_difference(case, ours, theirs, rewritten):
    if ours == theirs:
        return "same"
    if rewritten and complexity(parse(rewritten), lines_of(rewritten)).cyclomatic == theirs:
        return "theirs is ours for HumanEval+'s solution, which is other code"
    if case.call is None:
        branches = _nodes(case, (ast.If, ast.IfExp, ast.BoolOp, *LOOPS, *INNER_FRAMES))
        return f"a script {'with' if branches else 'without'} branches: no cause found"
    functions = _nodes(case, ast.FunctionDef)
    if _nodes(case, ast.ClassDef):
        if theirs == ours - len(functions) + 3:
            return "a class: theirs is the decisions and 3, ours the decisions and the methods"
        return "a class: otherwise"
    if len(functions) > 1 or "recursion" in _tags_of(case):
        return "several functions, or recursion"
    if _nodes(case, ast.Try):
        return "try"
    if theirs < ours and _nodes(case, (ast.Assert, ast.Raise)):
        return "lower for them: assert or raise"
    if theirs > ours:
        arms = [arm for node in _nodes(case, ast.If) for arm in (node.body, node.orelse) if arm]
        if any(isinstance(arm[0], LOOPS) for arm in arms):
            return "higher for them: a branch that starts with a loop"
        if any(isinstance(loop.test, ast.Constant) for loop in _nodes(case, ast.While)):
            return "higher for them: while True"
    beside = [s for s in parse(case.code).body if not isinstance(s, ast.Import | ast.ImportFrom)]
    if theirs == ours + 1 and len(beside) > 1:
        return "one more for them: statements beside the function"
    return "no cause found"


def _correlations(tree, theirs):
    dataset, results = read_dataset(tree), read_results(tree)
    ours = {case.id: measure_python(case)[1].cyclomatic for case in dataset.cases}
    print("Spearman's rho of cyclomatic complexity with being right, over bins and over programs")
    for whose, values, way in (
        ("theirs", theirs, "text"),
        ("theirs", theirs, "value"),
        ("ours", ours, "text"),
        ("ours", ours, "value"),
    ):
        outcomes = [o for o in grade(dataset, results, way).outcomes if o.case.id in values]
        cells = []
        for model, points in grouped(
            (o.model, (values[o.case.id], o.right)) for o in outcomes
        ).items():
            bins = sorted(grouped(points).items())[:BINS]
            over_bins = spearman([x for x, _ in bins], [Share.of(r).percent for _, r in bins])
            over_programs = spearman(*zip(*points, strict=True))
            cells.append(f"{model} {over_bins.rho:.2f}, {over_programs.rho:.2f}")
        print(f"  {whose}, by {way}: {'; '.join(cells)}")


def compare_with_radon():
    """Of each distinct function or method that has no other definition inside it."""
    kinds, seen = defaultdict(list), set()
    for case in read_dataset(unpacked(ARTIFACT) / "dataset").cases:
        for function in ast.walk(parse(case.code)):
            if not isinstance(function, ast.FunctionDef) or ast.dump(function) in seen:
                continue
            seen.add(ast.dump(function))
            inner = [node for statement in function.body for node in ast.walk(statement)]
            if not any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in inner):
                kinds[_radon_difference(function, inner, case)].append(case)
    _show(f"Cyclomatic complexity of {sum(map(len, kinds.values()))} functions, and radon's", kinds)


def _radon_difference(function, inner, case):
    ours = complexity(function, lines_of(case.code)).cyclomatic
    radon = cc_visit_ast(ast.Module([function], []))[0].complexity
    if radon == ours:
        return "same"
    within = ours + sum(map(_decisions_within, inner))
    if radon == within:
        return "same once and, or, conditional expressions and comprehensions are added"
    otherwise = sum(isinstance(n, (*LOOPS, ast.Try)) and bool(n.orelse) for n in inner)
    endless = sum(isinstance(n, ast.While) and isinstance(n.test, ast.Constant) for n in inner)
    if radon == within + otherwise + endless:
        return "same once while True and the else of a loop or try are added too"
    return "no cause found"


def _decisions_within(node):
    if isinstance(node, ast.BoolOp):
        return len(node.values) - 1
    return 1 + len(node.ifs) if isinstance(node, ast.comprehension) else isinstance(node, ast.IfExp)


def _loop_lengths(cases, theirs):
    kinds = defaultdict(list)
    runs = profile_many([case.program() for case in cases], limits=Limits(seconds=2))
    for case, run in zip(cases, runs, strict=True):
        kinds[_loop_difference(case, run, theirs[case.id])].append(case)
    _show(f"Loop length of {len(cases)} programs", kinds)


def _loop_difference(case, run, theirs):
    if run.execution.status != "returned":
        return "our run raised, or took over 2 s"
    if run.loop_length == theirs:
        return "same"
    if run.loop_length < theirs and _nodes(case, INNER_FRAMES):
        return "higher for them: a comprehension or lambda"
    statements = _nodes(case, ast.stmt)
    if run.loop_length > theirs and max(Counter(s.lineno for s in statements).values()) > 1:
        return "lower for them: statements that share a line"
    simple = [s for s in statements if not hasattr(s, "body")]
    if run.loop_length < theirs and any(s.end_lineno > s.lineno for s in simple):
        return "higher for them: a statement over several lines"
    if run.loop_length < theirs and _nodes(case, ast.With):
        return "higher for them: with"
    if "\\" in (case.call or ""):
        return "a backslash in the call"
    return "no cause found"
