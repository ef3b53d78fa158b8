"""Links a package's modules into its public symbols, and the sections of its page."""

import re
from collections.abc import Iterator

from generator.core.values import Json
from generator.sources.api.classes import Classes, Shape, only_reassigns
from generator.sources.api.code import Code, concat, external_name, listed
from generator.sources.api.form import Fact, is_private, layout, short_hash
from generator.sources.api.modules import Package
from generator.sources.api.names import Homes, Names, Target
from generator.sources.api.page import Row, section
from generator.sources.api.spelling import UNEXPORTED, Spelling

_NO_DOC = ["", ""]
# Only what a test runner collects: `django.test`, `aiohttp.test_utils` and `django.contrib.admin.tests` are API.
_TESTS = re.compile(r"\.conftest$|\.tests\.(.*\.)?test_")


def link(package: Package) -> Json:
    """Return `symbols`, with each public name's signature and the hash of its text, and the page's `sections`."""
    names = Names(package)
    modules, exported = _exported(package, names)
    names.stop_adding_packages()
    linker = _Linker(package, names, _homes(modules, exported))
    page = []
    non_empty = {m.rsplit(".", up)[0] for m, exports in exported.items() if exports for up in range(m.count(".") + 1)}
    for module, exports in sorted(exported.items()):
        if module in non_empty or module == package.name:
            doc = next((layer["doc"] for layer in package.layers(modules[module]) or () if layer["doc"][0]), _NO_DOC)
            # A function may have taken its module's name.
            linker.symbols.setdefault(module, ["module", doc[0]])
            page.append(linker.module(module, doc[1], exports))
    page += linker.unexported()
    return {
        "symbols": {name: linker.symbols[name] for name in sorted(linker.symbols)},
        "sections": [one for one in page if one["summary"] or one["imports"] or any(p["rows"] for p in one["parts"])],
        "fields": any(symbol[0].startswith("field ") for symbol in linker.symbols.values()),
        "unlisted": sorted({*linker.excluded, *_bound(package, modules)}.difference(linker.symbols)),
    }


def _bound(package: Package, modules: dict[str, str]) -> Iterator[str]:
    """Yield each module and each name that a public module binds, or MODULE.* if its names cannot all be told."""
    for module in package.files:
        yield from (module.rsplit(".", up)[0] for up in range(module.count(".")))
    for public, real in modules.items():
        for layer in package.layers(real) or ():
            yield from (f"{public}.{name}" for name in layer["names"] if name[0] != "_")
            if layer["stars"] or layer["lazy"] is not None or "?" in (layer["listed"] or ()):
                yield f"{public}.*"


def _exported(package: Package, names: Names) -> tuple[dict[str, str], dict[str, dict[str, Target]]]:
    """Return the real module behind each public one, and what each exports."""
    modules = {package.name: package.name}
    for module in package.files:
        inner = module[len(package.name) :]
        if not (package.hides_module(module) or _TESTS.search(inner)):
            package.layers(module)  # a module that does not parse is an error, even if it is private
            if not is_private(inner):
                modules[module] = module
    exported: dict[str, dict[str, Target]] = {}
    pending = list(modules.items())
    seen = set(modules)
    for public, real in pending:
        exports = exported[public] = {}
        for name in sorted(names.exports(real)):
            path = f"{public}.{name}"
            target = names.member(real, name) or Target(real, name)
            # A submodule has a section of its own, unless it is excluded.
            if package.hides_symbol(path) or target.key == (path, ""):
                continue
            unseen = not target.name and target.module not in seen
            if unseen and names.is_ours(target.module) and package.layers(target.module):
                seen.add(target.module)  # a private module under a public name
                modules[path] = target.module
                pending.append((path, target.module))
            else:
                exports[name] = target
    return modules, exported


def _homes(modules: dict[str, str], exported: dict[str, dict[str, Target]]) -> Homes:
    """Choose each definition's public name: the one with the fewest dots, wherever the definition itself is."""
    candidates = sorted(
        (module.count("."), name != target.name, f"{module}.{name}", target.key)
        for module, exports in exported.items()
        for name, target in exports.items()
        if target.name
    )
    homes = {key: public for _, _, public, key in reversed(candidates)}
    return homes | {(real, ""): public for public, real in reversed(modules.items())}


class _Linker:
    def __init__(self, package: Package, names: Names, homes: Homes) -> None:
        self.symbols: dict[str, list[str]] = {}
        self.excluded: list[str] = []  # members of classes
        self._package = package
        self._names = names
        self._homes = homes
        self._spelling = Spelling(names, homes)
        self._classes = Classes(names, homes)

    def module(self, module: str, summary: str, exports: dict[str, Target]) -> Json:
        entries, elsewhere = [], []
        for name, target in exports.items():
            public = f"{module}.{name}"
            home = self._homes.get(target.key, target.module)
            if not self._names.is_ours(target.module):
                home = f"{target.module}.{target.name}".rstrip(".")
                self.symbols[public] = [f"import {external_name(home)}", ""]
                elsewhere.append((home, name))
            elif home != public:
                self.symbols[public] = [f"see {home}", ""]
                elsewhere.append((home, name))
            else:
                entries.append((name, self._rows(public, target, module)))
        return section(module, summary, elsewhere, entries)

    def unexported(self) -> list[Json]:
        module = f"{self._package.name}.{UNEXPORTED}"
        entries: list[tuple[str, list[Row]]] = []
        # Describing one class may mention more.
        while pending := list(self._spelling.unexported.values())[len(entries) :]:
            entries += [(home.rpartition(".")[2], self._rows(home, target, module)) for home, target in pending]
        return [section(module, "", [], sorted(entries))]

    def _rows(self, public: str, target: Target, page: str, depth: int = 0) -> list[Row]:
        """Record a definition and its members as symbols, and return their rows in the section of the module `page`."""
        fact = target.fact
        name = public.rpartition(".")[2]
        if not fact or (name.startswith("__") and fact["kind"] == "variable"):  # such as `__version__`
            fact = {"kind": "variable", "signatures": [{}]}
        shape = self._classes.shape(target) if fact["kind"] == "class" else None
        rows = self._symbol(
            public, self._heading(name, fact, shape) if shape else _lines(name, fact), fact, page, depth
        )
        if not shape:
            return rows
        override_texts = ""
        for key, member in sorted(shape.shown.items()):
            path, inherited = f"{public}.{key}", shape.inherited.get(key)
            if self._package.hides_symbol(path):
                self.excluded.append(path)
                continue
            if member["kind"] == "class":
                owner = next(a for a in shape.order if a.fact and a.fact["members"].get(key) is member)
                if depth < 8:  # a nested class may inherit from a private class that holds it
                    rows += self._rows(path, Target(owner.module, f"{owner.name}.{key}", member), page, depth + 1)
                continue
            lines = _lines(key, member)
            if inherited and (
                only_reassigns(member, inherited) or self._stored(_lines(key, inherited)) == self._stored(lines)
            ):
                # Callers cannot tell an override with the same signature from the original, but for its text.
                override_texts += key + member["doc"][0] if "doc" in member else ""
            else:
                rows += self._symbol(path, lines, member, page, depth + 1)
        if override_texts:
            self.symbols[public][1] = short_hash(self.symbols[public][1] + override_texts)
        return rows

    def _symbol(self, public: str, lines: list[Code], fact: Fact, page: str, depth: int) -> list[Row]:
        """Record a symbol, and return its rows on the page."""
        text_hash, summary, *details = fact.get("doc", _NO_DOC)
        self.symbols[public] = [self._stored(lines), text_hash]
        if "callback" in fact:
            self.symbols[public].append("callback")  # so `diff` knows that its parameters have no callers
            return []  # nobody calls it from Python
        rows = [(depth, self._spelling.text(line, page), "" if index else summary) for index, line in enumerate(lines)]
        return rows + [(depth, "", detail) for detail in details]

    def _stored(self, lines: list[Code]) -> str:
        return "\n".join(map(self._spelling.text, lines))

    def _heading(self, name: str, fact: Fact, shape: Shape) -> list[Code]:
        bases = shape.bases + [
            concat(f"{key}=", value)
            for key, value in fact["keywords"].items()
            if key not in ("total", "kw_only") and self._spelling.text(value) != "..."
        ]
        heading = concat(*_lines(name, fact), listed("(", bases, ")") if bases else "")
        positional = ", ".join(field for field, by_position in shape.fields.items() if by_position)
        return [heading, f" positional({positional})"] if positional and "__init__" not in shape.shown else [heading]


def _lines(name: str, fact: Fact) -> list[Code]:
    return [layout(name, signature) for signature in fact["signatures"]]
