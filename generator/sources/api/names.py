"""Follows imports to definitions, and decides which names are public."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

from generator.sources.api.code import STANDARD, leading_path, sort_key
from generator.sources.api.form import Fact, Facts, Signature, is_annotated
from generator.sources.api.package import Package

Homes = Callable[[str], str]
"""Gives the public name under which the definition at "module:name" is described, or "" if it has none."""


class Target(NamedTuple):
    """What a name stands for. Without a fact it is a module (if `name` is empty) or cannot be read."""

    module: str
    name: str
    fact: Fact | None = None

    @property
    def path(self) -> str:
        return f"{self.module}:{self.name}"


class Names:
    def __init__(self, package: Package) -> None:
        self.package = package
        self._top = package.name.partition(".")[0]
        self._own_packages = {self._top}
        self._may_add_packages = True
        self._trace = package.trace
        self._is_own_package = package.trace.question("own", self._adopt)

    def stop_adding_packages(self) -> None:
        """Read no further package once the exports are known, since what else is installed must not matter."""
        self._may_add_packages = False

    def is_ours(self, module: str) -> bool:
        """Return whether a module is in the package, or in one beside it that the package exports from."""
        top = module.partition(".")[0]
        return top == self._top or (top not in STANDARD and self._is_own_package(top))

    def _adopt(self, top: str) -> bool:
        """Take in a package that is beside ours, while that is allowed, and return whether it has been taken in."""
        if self._may_add_packages and top not in self._own_packages and self.package.layers(top):
            self._own_packages.add(top)
        return top in self._own_packages

    def resolve(self, path: str) -> Target:
        """Follow "module:name.attribute" as far as it can be read."""
        module, _, rest = path.partition(":")
        target = Target(module, "")
        for word in filter(None, rest.split(".")):
            if not target.name:
                target = self.member(target.module, word) or Target(target.module, word)
            else:
                members = target.fact.get("members", {}) if target.fact else {}
                target = Target(target.module, f"{target.name}.{word}", members.get(word))
        return target

    def member(self, module: str, name: str) -> Target | None:
        """Return what a name in a module stands for, or None if the module has no such name."""
        target = self._trace.shared(("member", module, name), None, self._look_up, module, name)
        # A circular import finds only a submodule, which is how `from . import sub` works.
        return target or self._submodule(module, name)

    def exports(self, module: str) -> set[str]:
        return self._trace.shared(("exports", module), set(), self._exports, module)

    def _exports(self, module: str) -> set[str]:
        layers = self._layers(module)
        listed = self._listed(module)
        names = set(listed or ()) - {"?"}
        if listed is None or "?" in listed:
            lazy = any(layer["lazy"] is not None for layer in layers)
            for layer in layers:
                names.update(layer["public"], layer["promised"] if lazy else ())
                offered = itertools.chain(layer["lazy"] or (), *map(self.exports, layer["stars"]))
                names.update(name for name in offered if name[0] != "_")
        return names

    def _layers(self, module: str) -> list[Facts]:
        return (self.is_ours(module) and self.package.layers(module)) or []

    def _submodule(self, module: str, name: str) -> Target | None:
        path = f"{module}.{name}"
        return Target(path, "") if self.is_ours(module) and self.package.state(path) else None

    def _look_up(self, module: str, name: str) -> Target | None:
        layers = self._layers(module)
        targets = [
            self._first_readable(module, name, layer["names"][name]) for layer in layers if name in layer["names"]
        ]
        if len(targets) == 2 and targets[0][:2] == (module, name) and targets[0].fact and targets[1].fact:
            return Target(module, name, _merge_stub(targets[0].fact, targets[1].fact))
        if targets:
            return targets[0]
        for layer in layers:
            # A module's exports come first: its own imports may lead back here.
            for star in sorted(layer["stars"], key=lambda star: name in self.exports(star))[::-1]:
                offered = name in self.exports(star) or (name[0] != "_" and self._listed(star) is None)
                if offered and (target := self.member(star, name)):
                    return target
            for origin in (layer["lazy"] or {}).get(name, ()):
                path = module + origin if origin[0] == ":" else origin
                if (top := path.replace(":", ".").partition(".")[0]) != self._top:
                    self._trace.never_skip()  # it matters which packages have been taken in so far
                if top in self._own_packages and (target := self.resolve(path)).fact:
                    return target
        lazy = any(layer["lazy"] is not None for layer in layers)
        return self._only_definition(module, name) if lazy and name in self.exports(module) else None

    def _first_readable(self, module: str, name: str, facts: list[Fact]) -> Target:
        """Return the first alternative that can be read, such as the Python behind a compiled speed-up."""
        targets: list[Target] = []
        for fact in facts:
            target = Target(module, name, fact)
            if fact["kind"] == "import":
                target = self.resolve(fact["path"])
            elif fact["kind"] in ("variable", "type") and len(value := fact.get("value", "")) == 1:  # `f = other.f`
                same = self.resolve(path) if (path := leading_path(value)).startswith(self._top) else target
                if same.fact and same.fact["kind"] in ("def", "class") and "." not in same.name:
                    target = same
            # `X = None`, for when an import fails, is no definition of X.
            if target.fact and not (targets and fact["kind"] == "variable"):
                return target
            targets.append(target)
        return targets[0]

    def _only_definition(self, module: str, name: str) -> Target | None:
        """Guess where a lazy name comes from when the code does not say: the one module below that defines it."""
        if self._submodule(module, name):
            return None
        self._trace.never_skip()  # any module may have a definition
        below = [other for other in self._definers.get(name, ()) if other.startswith(f"{module}.")]
        return self.member(below[0], name) if len(below) == 1 else None

    @functools.cached_property
    def _definers(self) -> dict[str, set[str]]:
        definers: dict[str, set[str]] = {}
        for module in itertools.filterfalse(self.package.hides_symbol, self.package.files):
            for name, facts in (item for layer in self._layers(module) for item in layer["names"].items()):
                if facts[0]["kind"] != "import":
                    definers.setdefault(name, set()).add(module)
        return definers

    def _listed(self, module: str, depth: int = 0) -> list[str] | None:
        """Return a module's `__all__` with other modules' lists filled in, or None if it has none."""
        lists = [layer["listed"] for layer in self._layers(module) if layer["listed"] is not None]
        names: dict[str, None] = {}
        for item in (item for items in lists for item in items):
            if item[0] == "-":
                names.pop(item[1:], None)
            elif ":" not in item:
                names[item] = None
            else:
                owner, _, attribute = item.replace(":", ".").rpartition(".")
                if not self.package.state(owner):
                    owner = self.resolve(item.removesuffix(".__all__")).module
                other = self._listed(owner, depth + 1) if attribute == "__all__" and depth < 8 else None
                names |= dict.fromkeys(["?"] if other is None else other)
        return list(names) if lists else None


def _with_defaults(stub: Signature, real: Signature) -> Signature:
    """Return a stub's signature with the source's default wherever the stub writes `...`."""
    defaults = {sort_key(one["name"]): one["default"] for one in real["parameters"] if "default" in one}
    parameters = [one.copy() for one in stub["parameters"]]
    for parameter in parameters:
        if parameter.get("default") == "..." and isinstance(parameter["name"], str):
            parameter["default"] = defaults.get(parameter["name"], "...")
    return stub | {"parameters": parameters}


def _merge_stub(stub: Fact, real: Fact) -> Fact:
    """Return the stub's signatures with the source's text, and the members that the stub leaves out."""
    merged = stub.copy()
    if "doc" in real and "doc" not in stub:
        merged["doc"] = real["doc"]
    if stub["kind"] == real["kind"] == "def":
        merged["signatures"] = [_with_defaults(signature, real["signatures"][-1]) for signature in stub["signatures"]]
    if "members" in stub and "members" in real:
        members = real["members"]
        merged["members"] = members | {
            name: _merge_stub(member, members[name]) if name in members else member
            for name, member in stub["members"].items()
        }
    return real if stub.get("value") == "..." and "value" in real and not is_annotated(stub) else merged
