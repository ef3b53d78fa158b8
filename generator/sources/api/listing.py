"""Reads what a module says it exports: by `__all__`, by a lazy `__getattr__`, or by how it names and imports things."""

import ast
from collections.abc import Iterator

from generator.sources.api.bindings import Statement, absolute, last_word
from generator.sources.api.code import sort_key
from generator.sources.api.form import Fact, is_private

_COPIES = {"list", "tuple", "set", "frozenset", "sorted"}


class Listing:
    """Follows a module's statements far enough to know the strings in its lists, such as `__all__`."""

    def __init__(self, body: list[Statement], package: str, imports: dict[str, str]) -> None:
        self._package = package
        self._imports = imports
        self._values: dict[str, ast.expr] = {}
        self._lists = {"__all__": [imports["__all__"]]} if "__all__" in imports else {}
        self._functions: list[ast.FunctionDef] = []
        for statement in body:
            is_loop = isinstance(statement.node, ast.For | ast.While)
            for node in ast.walk(statement.node) if is_loop else [statement.node]:
                self._follow(node, conditional=is_loop or bool(statement.branch))

    def listed(self) -> list[str] | None:
        """Return `__all__` as `Facts` holds it. It counts as computed if a function, such as `@export`, uses it."""
        if "__all__" not in self._lists:
            return None
        nodes = (node for function in self._functions for node in ast.walk(function))
        is_computed = any(isinstance(node, ast.Attribute) and last_word(node.value) == "__all__" for node in nodes)
        return self._lists["__all__"] + (["?"] if is_computed else [])

    def lazy(self) -> dict[str, list[str]] | None:
        """Return the names that `__getattr__` serves with their possible paths, or None without one."""
        if not (function := {function.name: function for function in self._functions}.get("__getattr__")):
            return self._attached() if "__getattr__" in self._values or "__getattr__" in self._imports else None
        asked = {argument.arg for argument in (*function.args.posonlyargs, *function.args.args)}
        served: dict[str, list[str]] = {}
        for node in ast.walk(function):
            for test, body in _cases(node, asked):
                if not (body and isinstance(body[-1], ast.Raise)):
                    for name in [last_word(test)] if isinstance(test, ast.Constant) else self._names(test):
                        served.setdefault(name, []).extend(self._origins(name, body))
            table = None
            if isinstance(node, ast.Attribute) and node.attr == "get":
                table = self._values.get(last_word(node.value))
            elif isinstance(node, ast.Subscript) and last_word(node.slice) in asked:
                table = self._values.get(last_word(node.value), node.value)
            if isinstance(table, ast.Dict):
                for key, value in zip(table.keys, table.values, strict=True):
                    if isinstance(key, ast.Constant):
                        served.setdefault(last_word(key), []).extend(self._origins(last_word(key), [value]))
        return {name: origins for name, origins in served.items() if name.isidentifier()}

    def _attached(self) -> dict[str, list[str]]:
        """Return the names in the table of submodules that a helper such as lazy_loader is given."""
        call = self._values.get("__getattr__")
        return {
            name: [f"{self._package}.{last_word(key).lstrip('.')}:{name}"]
            for table in (ast.walk(call) if call else ())
            if isinstance(table, ast.Dict)
            for key, names in zip(table.keys, table.values, strict=True)
            for name in self._names(names)
            if key and name.isidentifier()
        }

    def _follow(self, node: ast.AST, conditional: bool) -> None:
        if isinstance(node, ast.FunctionDef):
            self._functions.append(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    self._values[target.id] = node.value
                    kept = self._lists.get(target.id, []) if conditional else []
                    self._lists[target.id] = kept + self._names(node.value)
                elif isinstance(target, ast.Tuple):  # `__getattr__, __dir__, __all__ = lazy.attach(…)`
                    self._values |= dict.fromkeys(map(last_word, target.elts), node.value)
                    self._lists |= {last_word(name): ["?"] for name in target.elts}
        elif isinstance(node, ast.AugAssign) and last_word(node.target) in self._lists:
            self._lists[last_word(node.target)] += self._names(node.value)
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call) and call.args:
            method, argument = last_word(call.func), call.args[-1]
            names = self._lists.get(last_word(getattr(call.func, "value", call)))
            if names is not None and method in ("extend", "update"):
                names += self._names(argument)
            elif names is not None and method in ("append", "add", "insert"):
                names.append(_listed_name(argument))
            elif names is not None and method == "remove" and not conditional:
                names.append("-" + _listed_name(argument))

    def _names(self, node: ast.expr) -> list[str]:
        """Return the strings that iterating over an expression gives, with "?" for those that cannot be told."""
        parts: list[ast.expr] = []
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return [
                name
                for item in node.elts
                for name in (self._names(item.value) if isinstance(item, ast.Starred) else [_listed_name(item)])
            ]
        if isinstance(node, ast.Dict):
            return [_listed_name(key) if key else "?" for key in node.keys]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.BitOr):
            parts = [node.left, node.right]
        elif isinstance(node, ast.IfExp):
            parts = [node.body, node.orelse]
        elif isinstance(node, ast.Call) and last_word(node.func) in _COPIES:
            parts = node.args[:1]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.args:
            if node.func.attr == "split" and isinstance(node.func.value, ast.Constant):
                return last_word(node.func.value).split()
            parts = [node.func.value] if node.func.attr in ("keys", "copy") else []
        elif isinstance(node, ast.Name) and node.id in self._lists:
            return self._lists[node.id][:100_000]  # or `a += a`, line after line, would exhaust memory
        elif path := self._path(node):
            return [path]
        return [name for part in parts for name in self._names(part)] if parts else ["?"]

    def _path(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute) and (start := self._path(node.value)):
            return f"{start}.{node.attr}".replace(":.", ":")
        # A package's submodules are bound in it by importing anything from them.
        return self._imports.get(node.id, f"{self._package}:{node.id}") if isinstance(node, ast.Name) else ""

    def _origins(self, name: str, code: list[ast.stmt] | list[ast.expr]) -> Iterator[str]:
        """Yield each path where the code that serves a name may find it, going by its imports and its strings."""
        nodes = [node for part in code for node in ast.walk(part)]
        returned = {last_word(node.value) for node in nodes if isinstance(node, ast.Return) and node.value}
        words = [last_word(node) for node in nodes if isinstance(node, ast.Constant)]
        for node in nodes:
            if isinstance(node, ast.ImportFrom):
                module = absolute("." * node.level + (node.module or ""), self._package)
                yield from (f"{module}:{a.name}" for a in node.names if (a.asname or a.name) in {name, *returned})
        yield from (f":{word}" for word in sorted(returned) if word)
        yield f":_{name}"  # how a deprecated name is often kept
        for word in words:
            module, _, attribute = word.partition(":")
            if module.replace(".", "").isidentifier():
                for place in (absolute(module, self._package), f"{self._package}.{module.lstrip('.')}"):
                    yield from (f"{place}:{w}" for w in (attribute, name, *words) if w.isidentifier())
                    yield ":".join(place.rsplit(".", 1))


def implicit_exports(
    module: str, names: dict[str, list[Fact]], is_package: bool, is_stub: bool
) -> tuple[list[str], list[str]]:
    """Return what a module without `__all__` means to export, and the names that need a `__getattr__` to exist."""
    public, promised = [], []
    # These exist to export what other modules define.
    facade = is_package or all(key.startswith("__") or facts[0]["kind"] == "import" for key, facts in names.items())
    for name, facts in names.items():
        if name[0] == "_" or (name.lower() in ("log", "logger") and "getLogger" in sort_key(facts[0].get("value", ""))):
            continue
        imports = [fact for fact in facts if fact["kind"] == "import"]
        kinds = [fact["kind"] for fact in facts if "guarded" not in fact]
        # `yaml = None`, for when an import fails, is still the module's own import.
        defined = set(kinds) - ({"import", "variable", "type"} if imports else set())
        offered = facade and any(_is_offered(module, fact["path"], is_package) for fact in imports)
        if defined or any(fact["explicit"] for fact in imports) or (offered and kinds and not is_stub):
            public.append(name)
        elif offered:
            promised.append(name)
    return public, promised


def _is_offered(module: str, path: str, is_package: bool) -> bool:
    """Return whether a plain import is an export, and not something that the module uses."""
    origin, _, name = path.partition(":")
    top, origin_top = module.partition(".")[0], origin.partition(".")[0]
    if not name:
        return origin.startswith(f"{module}.")
    if origin_top != top:
        return origin_top.strip("_") == top
    return f"{origin}.".startswith(f"{module}.") or is_private(origin) or not is_package


def _cases(node: ast.AST, asked: set[str]) -> Iterator[tuple[ast.expr, list[ast.stmt]]]:
    """Yield what a statement compares the asked name with, and the code that runs when they match."""
    if isinstance(node, ast.If):
        for test in ast.walk(node.test):
            if isinstance(test, ast.Compare) and isinstance(test.left, ast.Name) and test.left.id in asked:
                yield test.comparators[0], node.body if isinstance(test.ops[0], ast.Eq | ast.In) else []
    elif isinstance(node, ast.Match) and last_word(node.subject) in asked:
        for case in node.cases:
            yield from ((p.value, case.body) for p in ast.walk(case.pattern) if isinstance(p, ast.MatchValue))


def _listed_name(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute) and node.attr == "__name__":
        return last_word(node.value) or "?"
    return last_word(node) if isinstance(node, ast.Constant) and last_word(node).isidentifier() else "?"
