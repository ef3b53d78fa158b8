"""Checks dotted names against a package's public API."""

import re
from collections.abc import Collection, Iterator

from generator.contract.changes.api import stored
from generator.mentions.model import Snippet, Unknown

_LANGUAGES = {"", "python", "python3", "py", "pycon"}
_STRING_OR_COMMENT = re.compile(r'''(?s:""".*?"""|\'\'\'.*?\'\'\')|"[^"\n]*"|'[^'\n]*'|#.*''')


class Checker:
    def __init__(self, package: str, symbols: stored.Symbols, unlisted: Collection[str] | None) -> None:
        """`unlisted` has the names that exist and are not public, if they are known. MODULE.* stands for any name."""
        self._symbols, self._unlisted, self._package = symbols, set(unlisted or ()), package
        self._is_complete = unlisted is not None
        name = re.escape(package)
        is_namesake = re.compile(rf"(?i)\.{package.rpartition('.')[2].replace('_', '_?')}$").search
        classes = (one for one in filter(is_namesake, symbols) if stored.is_class(stored.signature_of(symbols, one)))
        self._namesakes = {owner for one in classes for owner in self._lineage(stored.home(symbols, one))}
        """The classes whose instances people name like the package, as in `acme = Acme()`, and their bases."""
        self._dotted = re.compile(rf"(?<![\w./@:$\\-])({name}(?:\.\w+)++)(?![/@*<{{-])(\()?")
        self._imported = re.compile(rf"\bfrom +({name}(?:\.\w+)*) +import +(\([^()]*\)|[\w, ]+)")
        # The limits keep a very long line from being searched to its end once for each of its words.
        self._rebound = re.compile(
            rf"(?<![\w.]){name} *(?::[^=\n]{{1,300}})?=(?!=)|\b(?:as|for|def \w+\(.{{0,300}}) ?{name}\b"
        )

    def unknown(self, snippet: Snippet) -> Iterator[Unknown]:
        if snippet.kind == "front matter" or snippet.language not in _LANGUAGES:
            return
        code = _STRING_OR_COMMENT.sub(lambda match: re.sub(".", " ", match[0]), snippet.text)
        for match in self._imported.finditer(code):
            for name in re.finditer(r"(\w+)(?: +as +\w+)?", match[2]):
                yield from self._missing(f"{match[1]}.{name[1]}", snippet.line_at(match.start(2) + name.start()), True)
        if self._rebound.search(code):
            return  # here the package's name is a variable
        for match in self._dotted.finditer(code):
            # acme.toml is a file, and acme.retries may be a setting.
            is_python = bool(match[2] or re.search(r"\.[A-Z][a-z]", match[1]))
            is_imported = code.endswith("import ", 0, match.start())
            if not is_imported and self._is_instance_member(match[1]):
                continue
            yield from self._missing(match[1], snippet.line_at(match.start()), is_python or is_imported)

    def _is_instance_member(self, dotted: str) -> bool:
        member = dotted.removeprefix(f"{self._package}.").partition(".")[0]
        return any(f"{owner}.{member}" in self._symbols for owner in self._namesakes)

    def _missing(self, dotted: str, line: int, is_python: bool) -> Iterator[Unknown]:
        """Yields the first part of a name that its module or class lacks."""
        holder = self._package
        for part in dotted.removeprefix(f"{holder}.").split("."):
            signature = stored.signature_of(self._symbols, holder)
            if part.startswith("_") or not (signature == "module" or stored.is_class(signature)):
                return
            owners = [holder] if signature == "module" else self._lineage(holder)
            paths = [f"{owner}.{part}" for owner in owners]
            if path := next((path for path in paths if path in self._symbols), None):
                holder = stored.home(self._symbols, path)
                continue
            if self._unlisted.isdisjoint(paths):
                is_open = not self._is_complete or any(self._may_have_more(owner) for owner in owners)
                names = {name.rpartition(".")[2] for name in self._symbols if name.rpartition(".")[0] in owners}
                yield Unknown(line, part, f'{holder} has no "{part}"', names, is_python and not is_open)
            return

    def _lineage(self, name: str) -> list[str]:
        """Returns a class and all of its bases."""
        lineage = [name]
        for one in lineage:
            bases = stored.parse(stored.signature_of(self._symbols, one)).bases
            lineage += {stored.home(self._symbols, base.partition("[")[0]) for base in bases}.difference(lineage)
        return lineage

    def _may_have_more(self, owner: str) -> bool:
        """Nothing is known of another project's base class, and `__getattr__` can serve any name."""
        return owner not in self._symbols or f"{owner}.*" in self._unlisted or f"{owner}.__getattr__" in self._symbols
