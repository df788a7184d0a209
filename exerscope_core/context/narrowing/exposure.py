"""Which classes get to code that may use members of theirs without naming them."""

from exerscope_core.context.narrowing.attributes import SELF, Attributes, Handover
from exerscope_core.context.narrowing.classes import Classes
from exerscope_core.context.slices.linking import LIBRARY, WHOLE, Project, Symbol
from exerscope_core.context.slices.modules import TopStatement
from exerscope_core.syntax.names import Chain

# The other builtins, and the methods of their types, use only special methods of an argument.
_BUILTINS_THAT_LOOK_INSIDE = ("dict", "dir", "print", "vars")
_CONTAINER_METHODS = frozenset({*dir(list), *dir(dict), *dir(set), *dir(str)})


class Exposure:
    def __init__(self, project: Project, classes: Classes) -> None:
        self.exposed: set[TopStatement] = set()
        """Any of their members may be used."""
        self.searched: set[TopStatement] = set()
        """Their variables and properties may be read by a computed name."""
        self.modules: set[Symbol] = set()
        """The modules of which the same holds."""
        self._project = project
        self._classes = classes

    def add(self, module: str, code: Attributes) -> None:
        """Takes in what some code does with the classes, instances and modules that it names."""
        for holder in code.searched:
            self._mark(module, holder, self.exposed if code.dispatches else self.searched)
        for holder, method in code.called:
            held = self._classes.held_by(module, holder)
            self.exposed.update(one for one in held if self._is_a_librarys(one, method))
        for handover in code.handed:
            if self._leaves_the_project(module, handover):
                self._mark(module, handover.holder, self.exposed)

    def add_method(self, owner: TopStatement, heir: TopStatement, code: Attributes) -> None:
        """Takes in what a method of `owner` does with `self`, as an instance of `heir`."""
        above = [one for one in self._classes.lineage(heir) if one not in (owner, heir)]
        own = {name for one in above for member in one.members for name in member.binds}
        handed = (one for one in code.handed if one.holder == SELF)
        if (
            (SELF in code.searched and code.dispatches)
            or any(self._is_a_librarys(heir, name) for on, name in code.called if on == SELF)
            or (code.inherited - own - {"__init__"} and "data" in self._classes.uses(heir))
            or any(self._leaves_the_project(owner.module.name, one) for one in handed)
        ):
            self.exposed.add(heir)
        elif SELF in code.searched:
            self.searched.add(heir)

    def _mark(self, module: str, holder: Chain, marked: set[TopStatement]) -> None:
        marked.update(self._classes.held_by(module, holder))
        found = self._project.resolve(module, holder)
        self.modules.update(symbol for symbol, _ in found if symbol.name == WHOLE)

    def _is_a_librarys(self, owner: TopStatement, method: str) -> bool:
        """An inherited method, such as `visit`, may call any that the class defines."""
        return "data" in self._classes.uses(owner) and method not in self._classes.names(owner)

    def _leaves_the_project(self, module: str, handover: Handover) -> bool:
        callee, name = handover.callee, handover.name
        if self._classes.is_builtin(module, callee):
            return name in _BUILTINS_THAT_LOOK_INSIDE
        found = self._project.resolve(module, callee) if callee else []
        if any(symbol.name == LIBRARY for symbol, _ in found):
            return True
        if len(callee) == 1 or any(self._project.binders(s) and not rest for s, rest in found):
            return False
        return name not in _CONTAINER_METHODS and not self._project.has_member(name)
