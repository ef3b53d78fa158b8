"""Links a package's modules into its public symbols, and the sections of its page.

The work is divided into steps of the trace, so an edit costs only those that it can affect.
"""

from generator.core.values import Json
from generator.sources.api.classes import Classes, Shape, only_reassigns
from generator.sources.api.code import Code, concat, external_name, listed
from generator.sources.api.exports import homes_of, public_modules
from generator.sources.api.form import Fact, layout, short_hash
from generator.sources.api.names import Homes, Names, Target
from generator.sources.api.package import Package
from generator.sources.api.page import Row, section
from generator.sources.api.spelling import UNEXPORTED, Spelling

_NO_DOC = ["", ""]


def link(package: Package) -> Json:
    """Return `symbols`, with each public name's signature and the hash of its text, and the page's sections."""
    names = Names(package)
    modules = public_modules(names)
    names.stop_adding_packages()
    homes = homes_of(modules)
    linker = _Linker(names, package.trace.question("home", lambda path: homes.get(path, "")))
    symbols: dict[str, list[str]] = {}
    sections = []
    unlisted = {module.rsplit(".", up)[0] for module in package.files for up in range(module.count("."))}
    unlisted.update(f"{public}.{name}" for public, module in modules.items() for name in module.unlisted)
    non_empty = {m.rsplit(".", up)[0] for m in modules if modules[m].exports for up in range(m.count(".") + 1)}
    for public in sorted(modules.keys() & {package.name, *non_empty}):
        described = package.trace.step(linker.module, public, modules[public].real, *modules[public].exports)
        symbols.setdefault(public, ["module", described["doc"]])  # a function may have taken its module's name
        symbols |= described["symbols"]
        unlisted.update(described["excluded"])
        sections.append(described["section"])
    entries: list[tuple[str, list[Row]]] = []
    # Describing one type may mention more.
    while pending := list(linker.spelling.unexported.items())[len(entries) :]:
        for path, home in pending:
            described = package.trace.step(linker.unexported, path, home)
            symbols |= described["symbols"]
            unlisted.update(described["excluded"])
            entries.append((home.rpartition(".")[2], described["rows"]))
    sections.append(section(f"{package.name}.{UNEXPORTED}", "", [], sorted(entries)))
    return {
        "symbols": dict(sorted(symbols.items())),
        "encoded_sections": list(filter(None, sections)),
        "fields": any(symbol[0].startswith("field ") for symbol in symbols.values()),
        "unlisted": sorted(unlisted.difference(symbols)),
    }


class _Linker:
    """Each public method is a step. It returns the `symbols` that it describes, and the members that are `excluded`."""

    def __init__(self, names: Names, homes: Homes) -> None:
        self._symbols: dict[str, list[str]] = {}
        self._excluded: list[str] = []
        self._package = names.package
        self._names = names
        self._homes = homes
        self.spelling = Spelling(names, homes)
        self._classes = Classes(names, homes)

    def module(self, module: str, real: str, *exports: str) -> Json:
        """Describe a public module, which gives its `section` and the hash of its `doc`."""
        self._symbols, self._excluded = {}, []
        doc = next((layer["doc"] for layer in self._package.layers(real) or () if layer["doc"][0]), _NO_DOC)
        entries, elsewhere = [], []
        for name in exports:
            public = f"{module}.{name}"
            target = self._names.member(real, name) or Target(real, name)
            home = self._homes(target.path) or target.module
            if not self._names.is_ours(target.module):
                home = f"{target.module}.{target.name}".rstrip(".")
                self._symbols[public] = [f"import {external_name(home)}", ""]
                elsewhere.append((home, name))
            elif home != public:
                self._symbols[public] = [f"see {home}", ""]
                elsewhere.append((home, name))
            else:
                entries.append((name, self._rows(public, target, module)))
        return self._described(doc=doc[0], section=section(module, doc[1], elsewhere, entries))

    def unexported(self, path: str, home: str) -> Json:
        """Describe a type that no module exports, which gives its `rows`."""
        self._symbols, self._excluded = {}, []
        return self._described(rows=self._rows(home, self._names.resolve(path), f"{self._package.name}.{UNEXPORTED}"))

    def _described(self, **more: object) -> Json:
        return {"symbols": self._symbols, "excluded": self._excluded, **more}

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
                self._excluded.append(path)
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
            self._symbols[public][1] = short_hash(self._symbols[public][1] + override_texts)
        return rows

    def _symbol(self, public: str, lines: list[Code], fact: Fact, page: str, depth: int) -> list[Row]:
        """Record a symbol, and return its rows on the page."""
        text_hash, summary, *details = fact.get("doc", _NO_DOC)
        self._symbols[public] = [self._stored(lines), text_hash]
        if "callback" in fact:
            self._symbols[public].append("callback")  # so `diff` knows that its parameters have no callers
            return []  # nobody calls it from Python
        rows = [(depth, self.spelling.text(line, page), "" if index else summary) for index, line in enumerate(lines)]
        return rows + [(depth, "", detail) for detail in details]

    def _stored(self, lines: list[Code]) -> str:
        return "\n".join(map(self.spelling.text, lines))

    def _heading(self, name: str, fact: Fact, shape: Shape) -> list[Code]:
        bases = shape.bases + [
            concat(f"{key}=", value)
            for key, value in fact["keywords"].items()
            if key not in ("total", "kw_only") and self.spelling.text(value) != "..."
        ]
        heading = concat(*_lines(name, fact), listed("(", bases, ")") if bases else "")
        positional = ", ".join(field for field, by_position in shape.fields.items() if by_position)
        return [heading, f" positional({positional})"] if positional and "__init__" not in shape.shown else [heading]


def _lines(name: str, fact: Fact) -> list[Code]:
    return [layout(name, signature) for signature in fact["signatures"]]
