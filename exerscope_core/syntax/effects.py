"""The one effect analysis: which objects a piece of code may change.

Slices, the Inspector's checks and the guest all use it. The guest loads this file and `names.py`
in the project's interpreter, so both need only Python 3.10 and import relatively.
"""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property

from .names import PLAIN_DECORATORS, PREDEFINED, Chain, Comprehension, chain_of, name_set, root_of

# What the standard library's functions and methods do. Of any other, nothing is known.
CHANGING_METHODS = name_set(
    """
    append appendleft extend extendleft insert pop popleft popitem remove discard clear sort
    reverse rotate add update setdefault subtract move_to_end difference_update intersection_update
    symmetric_difference_update put put_nowait get_nowait write writelines writerow writerows send
    """
)
CHANGING_ARGUMENTS = name_set(
    """
    heappush heappop heapify heapreplace heappushpop insort insort_left insort_right shuffle
    next setattr delattr exec
    """
)
CHANGING = CHANGING_METHODS | CHANGING_ARGUMENTS | {"print", "input", "exit"}
READING_METHODS = frozenset(
    {*dir(str), *dir(frozenset), *dir(int), *dir(re.Pattern), *dir(re.Match)}
    | {"get", "items", "keys", "values", "most_common", "elements", "_replace", "_asdict"}
)
READING_THE_STACK = name_set("_getframe currentframe extract_stack")
"""These would see any frame of ours that lay between them and the program's."""
MAKING_CONTAINERS = name_set("Counter OrderedDict defaultdict deque dict list set")
MAKING_CONSTANTS = name_set(
    """
    Decimal Fraction NewType Path TypeVar bool compile date datetime float frozenset getLogger
    getenv int len object range repr round str timedelta
    """
)
MAKING_ITERATORS = name_set(
    "BytesIO StringIO enumerate filter finditer iter itertools map open reader reversed zip"
)
SETTING_UP = name_set(
    """
    add_type field_size_limit filterwarnings putenv register register_adapter register_converter
    register_dialect register_error register_namespace set_int_max_str_digits setcontext
    setdefaulttimeout setfirstweekday setlocale setrecursionlimit simplefilter tzset
    """
)
SETTING_UP_LOGGING = name_set(
    """
    addFilter addHandler addLevelName basicConfig dictConfig disable fileConfig removeHandler
    setFormatter setLevel
    """
)
PRINTING = name_set("logging pprint sys warnings")
"""Modules whose functions only show what they are given."""
_COPYING = MAKING_CONTAINERS | {"sorted", "tuple"}

CALLED = "()"
"""Ends a chain that stands for the result of a call."""

_DEEPEST = 3
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Part = tuple[ast.expr, int]
"""The objects that lie so many levels inside a value. At -1, a new object that holds the value."""


class Variables:
    """What the variables of some code may hold, in whatever order its statements run."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.values: dict[Chain, list[_Part]] = defaultdict(list)
        """By variable, or by attribute of `self`."""
        self._callees: set[ast.expr] = set()
        for node in nodes:
            match node:
                case ast.Assign():
                    for target in node.targets:
                        self._assign(target, node.value, 0)
                case (
                    ast.AnnAssign(target=target, value=ast.expr() as value)
                    | ast.NamedExpr(target=target, value=value)
                    | ast.withitem(optional_vars=ast.expr() as target, context_expr=value)
                ):
                    self._assign(target, value, 0)
                case ast.AugAssign():
                    self._assign(node.target, node.value, -1)
                case ast.For() | ast.AsyncFor() | ast.comprehension():
                    self._assign(node.target, node.iter, 1)
                case ast.Call(func=callee):
                    self._callees.add(callee)
                    if isinstance(callee, ast.Attribute) and callee.attr in CHANGING_METHODS:
                        for argument in arguments_of(node):
                            self._assign(callee.value, argument, -1)

    def _assign(self, target: ast.expr, value: ast.expr, depth: int) -> None:
        match target:
            case ast.Name() | ast.Attribute(value=ast.Name(id="self")):
                self.values[chain_of(target)].append((value, depth))
            case ast.Subscript() | ast.Attribute() | ast.Starred():
                self._assign(target.value, value, depth - 1)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for one in targets:
                    self._assign(one, value, depth + 1)

    def origins(self, objects: Iterable[ast.expr]) -> set[Chain]:
        """All names whose objects may change when these objects do."""
        found = set()
        seen: set[tuple[object, int]] = set()
        pending = [(node, 0) for node in objects]
        while pending:
            node, depth = pending.pop()
            chain, depth = chain_of(node), min(depth, _DEEPEST)
            if chain and depth >= 0:
                found.add((*chain, CALLED) if node in self._callees else chain)
            if depth < 0 or (chain or node, depth) in seen:
                continue
            seen.add((chain or node, depth))
            pending += () if chain else _parts(node, depth)
            for variable in {chain[:1], chain[:2]} & self.values.keys():
                inside = depth + len(chain) - len(variable)
                pending += [(value, inside + more) for value, more in self.values[variable]]
        return found


def _parts(node: ast.expr, depth: int) -> list[_Part]:
    """Where the objects at some depth in an expression's value come from."""
    match node:
        case ast.Call(func=ast.Name(id=name)) if name in MAKING_CONSTANTS and name in PREDEFINED:
            return []
        case ast.Call(func=ast.Name(id=name)) if name in _COPYING:
            return [(one, depth) for one in arguments_of(node) if depth]
        case ast.Call():
            return [(node.func, depth), *((one, depth + 1) for one in arguments_of(node))]
        case ast.BinOp():
            return [(node.left, depth), (node.right, depth)] if depth else []
        case ast.Subscript() | ast.Attribute() | ast.Starred():  # An array's slice is no copy.
            return [(node.value, depth + 1)]
        case ast.Await(value=inner) | ast.NamedExpr(value=inner):
            return [(inner, depth)]
        case ast.IfExp():
            return [(node.body, depth), (node.orelse, depth)]
        case ast.BoolOp():
            return [(one, depth) for one in node.values]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
            return [(one, depth - 1) for one in items]
        case ast.ListComp(item) | ast.GeneratorExp(item) | ast.DictComp(value=item):
            return [(item, depth - 1)]
    return []


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def mark_outside_calls(tree: ast.AST, own_packages: Container[str]) -> None:
    """Marks the calls into installed packages, whose functions' names say nothing."""
    nodes = list(ast.walk(tree))
    outside: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            for alias in node.names:
                top = (getattr(node, "module", None) or alias.name).partition(".")[0]
                if top not in own_packages and top not in sys.stdlib_module_names:
                    outside.add(alias.asname or alias.name.partition(".")[0])
    for statement in tree.body if isinstance(tree, ast.Module) else ():
        match statement:  # As in `client = package.connect()`.
            case ast.Assign([ast.Name(name)], ast.Call() as call) if _start(call) in outside:
                outside.add(name)
    for node in nodes if outside else ():
        if isinstance(node, ast.Call):
            vars(node.func)["is_outside"] = _start(node) in outside


def _start(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", None)


def _is_marked(callee: ast.expr) -> bool:
    return getattr(callee, "is_outside", False)


def _is_changing(call: ast.Call) -> bool:
    return _last_name(call.func) in CHANGING and not _is_marked(call.func)


def changed_objects(
    nodes: Iterable[ast.AST], may_change: Callable[[ast.Call], bool] = _is_changing
) -> Iterator[ast.expr]:
    """What these nodes themselves change. A function's call stands for all that it is given."""
    for node in nodes:
        match node:
            case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                yield node.value
            case ast.AugAssign(target=ast.Name(), value=value):
                if isinstance(value, ast.List | ast.Set | ast.Dict | Comprehension):
                    yield node.target
            case ast.Call(func=callee) if may_change(node):
                yield callee.value if isinstance(callee, ast.Attribute) else node


class Effects:
    """Which of a program's code changes something that it did not make itself.

    A call may mean any function of its name. What a package's function does is not counted.
    """

    def __init__(
        self,
        trees: Iterable[ast.AST],
        may_change: Callable[[ast.Call], bool] = _is_changing,
        is_outside: Callable[[ast.expr], bool] = _is_marked,
        foreign_methods: Container[ast.AST] = (),
    ) -> None:
        """The object of one of `foreign_methods` is a package's, and so is unknown as a whole."""
        self.may_change = may_change
        self._is_outside = is_outside
        self._foreign = foreign_methods
        self._nodes = [node for tree in trees for node in ast.walk(tree)]
        self._definitions: dict[str, list[_Function]] = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, _Function):
                self._definitions[getattr(node, "name", "<lambda>")].append(node)
            for member in node.body if isinstance(node, ast.ClassDef) else ():
                match member:
                    case ast.FunctionDef(name="__init__" | "__post_init__" | "__new__"):
                        self._definitions[getattr(node, "name", "")].append(member)
        self._changing = set(READING_THE_STACK)
        calls = {}
        for name, functions in self._definitions.items():
            calls[name] = {called for one in functions for called in self.called_names(one)}
            if any(_is_generator(one) or self._changes_others(one) for one in functions):
                self._changing.add(name)
        while more := {name for name in calls if calls[name] & self._changing} - self._changing:
            self._changing |= more

    def of_name(self, name: str) -> bool:
        """Whether to call a function of this name has an effect."""
        return name in self._changing or name in CHANGING

    def of_function(self, function: ast.AST | None) -> bool:
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            return True
        return self._changes_others(function) or any(map(self._of_callees, function.body))

    def of_expression(self, node: ast.expr) -> bool:
        nodes = list(ast.walk(node))
        binds = any(isinstance(part, ast.NamedExpr) for part in nodes)
        return binds or any(changed_objects(nodes, self.may_change)) or self._of_callees(node)

    def changing_callees(self, code: ast.AST) -> list[ast.AST]:
        """The functions with an effect that some code may call, directly or not."""
        reached, unseen = [code], set(self._changing)
        for caller in reached:
            for name in unseen.intersection(self.called_names(caller)):
                unseen.remove(name)
                reached += self._definitions.get(name, ())
        return reached[1:]

    @cached_property
    def may_be_called_back(self) -> bool:
        """Whether outside code may get hold of something with an effect, and run it."""
        called = {node.func for node in self._nodes if isinstance(node, ast.Call)}
        handed = [
            node
            for node in self._nodes
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
            if node not in called and not self._is_outside(node)
        ]
        if any(isinstance(node, ast.Attribute) and node.attr in CHANGING for node in handed):
            return True
        names = set(map(_last_name, handed))
        return any(
            self.of_function(node)
            for node in self._nodes
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            if node.name in names or node in self._foreign or _is_run_by_others(node)
        )

    def called_names(self, code: ast.AST) -> set[str]:
        callees = (node.func for node in ast.walk(code) if isinstance(node, ast.Call))
        return {_last_name(callee) for callee in callees if not self._is_outside(callee)}

    def _of_callees(self, code: ast.AST) -> bool:
        return not self._changing.isdisjoint(self.called_names(code))

    def _changes_others(self, function: _Function) -> bool:
        nodes = list(ast.walk(function))
        if any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
            return True
        own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        own -= {node.arg for node in nodes if isinstance(node, ast.arg)}
        changed = list(changed_objects(nodes, self.may_change))
        if getattr(function, "name", "") == "__init__" or function in self._foreign:
            changed = [one for one in changed if root_of(one) != "self"]
        origins = Variables(nodes).origins(changed) if changed else ()
        return not own.issuperset([*map(root_of, changed), *(chain[0] for chain in origins)])


def _is_generator(function: ast.AST) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))


def _is_run_by_others(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    decorators = set(map(_last_name, function.decorator_list))
    return _is_generator(function) or not decorators <= {*PLAIN_DECORATORS, "setter"}
