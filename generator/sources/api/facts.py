"""Turns one module's outline into facts, knowing nothing of any other module."""

import ast
import builtins
import inspect
import re
import typing
from collections.abc import Sequence

from generator.sources.api import bindings, signatures
from generator.sources.api.bindings import Assignment, Binding, Function, Import, TypeStatement, docstring, last_word
from generator.sources.api.code import sort_key, unique
from generator.sources.api.docstrings import described
from generator.sources.api.expressions import Writer
from generator.sources.api.form import Fact, Facts, is_annotated, layout, short_hash
from generator.sources.api.listing import Listing, implicit_exports

_BUILTINS = {name: f"builtins:{name}" for name in vars(builtins)}
_CLI_FRAMEWORK = re.compile(r"(rich_|async)?(click|typer|cloup)\b")


def extract(module: str, tree: ast.Module, is_package: bool, is_stub: bool) -> Facts:
    """Return the facts of one file, given its outline."""
    package = module if is_package else module.rpartition(".")[0]
    body = list(bindings.statements(tree.body))
    bound = list(bindings.made_by(body, package, in_class=False))
    stars = [b.bound.path.removesuffix(":*") for b in bound if b.name == "*" and isinstance(b.bound, Import)]
    defined = {b.name for b in bound if b.bound and not isinstance(b.bound, Import)}
    imports = {b.name: b.bound.path for b in reversed(bound) if isinstance(b.bound, Import)}
    if "typing" in stars:
        imports = {name: f"typing:{name}" for name in typing.__all__ if name not in defined} | imports
    scope = {name: path for name, path in _BUILTINS.items() if name not in defined}
    # An import that has a fallback in the module is left for linking to choose, unless typing supplies it.
    scope |= {name: path for name, path in imports.items() if name not in defined or path.startswith("typing")}
    names = _Reader(module, package).names([b for b in bound if b.name != "*"], scope, owner="")
    listing = Listing(body, package, imports)
    public, promised = implicit_exports(module, names, is_package, is_stub)
    return {
        "doc": _doc(docstring(tree.body), []),
        "names": names,
        "stars": stars,
        "listed": listing.listed(),
        "lazy": listing.lazy(),
        "public": public,
        "promised": promised,
    }


class _Reader(typing.NamedTuple):
    """Reads the bodies of one module. In its methods, `owner` is the path of the enclosing class, or ""."""

    module: str
    package: str

    def names(self, body: Sequence[Binding], scope: dict[str, str], owner: str) -> dict[str, list[Fact]]:
        """Return what each name may be bound to at the end of a body."""
        live: dict[str, list[tuple[Binding, Fact]]] = {}
        if owner:
            scope = scope | {b.name: f"{owner}.{b.name}" for b in body if isinstance(b.bound, ast.ClassDef)}
        for binding in body:
            name, branch = binding.name, binding.statement.branch
            earlier = live.get(name, [])
            in_other_branches = [pair for pair in earlier if pair[0].statement.branch[: len(branch)] != branch]
            if binding.bound is None:
                live[name] = in_other_branches
                continue
            replaced = earlier[-1][0].bound if earlier and earlier[-1] not in in_other_branches else None
            fact = self._fact(binding, scope, owner, replaced.path if isinstance(replaced, Import) else "")
            if binding.statement.guarded:
                fact["guarded"] = True
            if not (earlier and self._extend(earlier[-1][1], binding, fact, scope, owner)):
                live[name] = [*in_other_branches, (binding, fact)]
            if owner and "value" in fact and "field" not in fact:
                scope[name] = f"{owner}.{name}"
        return {name: _merge_branches([fact for _, fact in pairs]) for name, pairs in live.items() if pairs}

    def _fact(self, binding: Binding, scope: dict[str, str], owner: str, replaced_import: str = "") -> Fact:
        name, bound = binding.name, binding.bound
        assert bound
        if isinstance(bound, Import):
            return {"kind": "import", "signatures": [], "path": bound.path, "explicit": bound.explicit}
        if type_parameters := getattr(bound, "type_params", ()):
            scope = scope | {parameter.name: f"builtins:{parameter.name}" for parameter in type_parameters}
        # In `class Base(Base)` the base is the import, and in the class's body the name is the class's own.
        writer = Writer(self.module, scope | {name: replaced_import} if replaced_import else scope)
        fact = signatures.describe(bound, writer, in_class=bool(owner))
        text = bound.docstring if isinstance(bound, Assignment | TypeStatement) else docstring(bound.body)
        # A description of a parameter does not sum up its function.
        if (doc := _doc(text, writer.prose, prose_sums_up=fact["kind"] != "def"))[0]:
            fact["doc"] = doc
        if isinstance(bound, Function) and not owner and _is_cli_callback(bound, scope):
            fact["callback"] = True
        if isinstance(bound, ast.ClassDef):
            fact["members"] = self._members(bound, scope, f"{owner}.{name}" if owner else f"{self.module}:{name}")
        return fact

    def _members(self, node: ast.ClassDef, scope: dict[str, str], owner: str) -> dict[str, Fact]:
        body = list(bindings.made_by(bindings.statements(node.body), self.package, in_class=True))
        # A private method matters only if it is given another name, or shares its own with something else.
        others = [b for b in body if not isinstance(b.bound, Function)]
        needed = {name for b in others for name in (b.name, getattr(getattr(b.bound, "value", None), "id", ""))}
        body = [b for b in body if b.name in needed or not _is_private_method(b.name)]
        names = self.names([b for b in body if not getattr(b.bound, "on_self", False)], scope, owner)
        members = {name: facts[0] for name, facts in names.items() if facts[0]["kind"] != "import"}
        for binding in body:
            name, bound = binding.name, binding.bound
            if isinstance(bound, Assignment) and bound.on_self:
                fact = self._fact(binding, scope, owner)
                if (known := members.setdefault(name, fact))["kind"] == "variable" and not is_annotated(known):
                    members[name] = known | fact
            elif isinstance(bound, Assignment) and isinstance(bound.value, ast.Name) and name in members:
                same = members.get(bound.value.id)
                if same and same["kind"] == "def":  # `__radd__ = __add__`
                    members[name] = same
        # Private attributes stay: a field, a default or an enum's numbering may depend on them.
        return {name: fact for name, fact in members.items() if fact["kind"] != "def" or not _is_private_method(name)}

    def _extend(self, previous: Fact, binding: Binding, fact: Fact, scope: dict[str, str], owner: str) -> bool:
        """Add an overload, an implementation or a setter to the previous function, and return whether it was one."""
        if previous["kind"] != "def" or not isinstance(binding.bound, Function):
            return False
        is_open = "overload" in _decorators(previous) and "implemented" not in previous
        if not (is_open or _decorators(fact) & {"setter", "deleter"}):
            return False
        added = fact["signatures"]
        if "overload" in _decorators(previous) - _decorators(fact):
            previous["implemented"] = True
            # Callers see an implementation's defaults, but not its annotations.
            bare = signatures.function(binding.bound, Writer(self.module, scope), bool(owner), annotated=False)
            added = [bare] if any("default" in parameter for parameter in bare["parameters"]) else []
        previous["signatures"] += added
        _join_docs(previous, fact)
        if "guarded" not in fact:
            previous.pop("guarded", None)
        return True


def _is_private_method(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def _decorators(fact: Fact) -> set[str]:
    return {decorator for signature in fact["signatures"] for decorator in signature.get("decorators", ())}


def _merge_branches(facts: list[Fact]) -> list[Fact]:
    """Return one fact of each kind, with every signature, since the branch that runs depends on the machine."""
    if len(facts) == 1:
        return facts
    merged: dict[object, Fact] = {}
    for fact in facts:
        _merge(merged.setdefault((fact["kind"], "guarded" in fact, fact.get("path")), fact), fact)
    return sorted(merged.values(), key=lambda fact: ("guarded" not in fact, fact["kind"] == "variable"))


def _merge(into: Fact, other: Fact) -> None:
    if into is other:
        return
    if into["kind"] == "class":
        into["bases"] = unique(into["bases"] + other["bases"])
        for name, member in other["members"].items():
            if (known := into["members"].setdefault(name, member))["kind"] == member["kind"]:
                _merge(known, member)
    else:
        by_key = {sort_key(layout("", signature)): signature for signature in into["signatures"] + other["signatures"]}
        into["signatures"] = [by_key[key] for key in (by_key if "overload" in _decorators(into) else sorted(by_key))]
    if into["kind"] == "variable" and into.get("value") != other.get("value"):
        into.pop("value", None)
    _join_docs(into, other)


def _join_docs(into: Fact, other: Fact) -> None:
    if "doc" in other and into.setdefault("doc", other["doc"]) != other["doc"]:
        into["doc"] = [short_hash(into["doc"][0] + other["doc"][0]), *into["doc"][1:]]


def _doc(text: str | None, prose: list[str], prose_sums_up: bool = True) -> list[str]:
    """Return the hash of the words, which wrapping them differently does not change, and the lines for the page."""
    if not (text or prose):
        return ["", ""]
    text = inspect.cleandoc((text or "").rstrip())
    shown = text or (prose[0] if prose and prose_sums_up else "")
    return [short_hash(" ".join(" ".join([text, *prose]).split())), *described(shown)]


def _is_cli_callback(node: Function, scope: dict[str, str]) -> bool:
    """Return whether a decorator makes the function a verb of a program, as those of click and typer do."""
    for decorator in node.decorator_list:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if last_word(named) in ("command", "group", "callback") and any(map(_CLI_FRAMEWORK.match, scope.values())):
            return True
        if isinstance(named, ast.Attribute) and named.attr == "command":  # the group may come from another module
            return True
    return False
