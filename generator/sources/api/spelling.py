"""Fills the gaps in code, so that a signature does not depend on private names or on where things are defined."""

import re

from generator.sources.api.code import Code, external_name, split_outside_brackets, union_text
from generator.sources.api.form import Fact, short_hash
from generator.sources.api.names import Homes, Names

UNEXPORTED = "_"
"""The made-up module of the types that signatures mention and that no public module exports."""

_LONGEST_INLINED = 1000
_VERSION = re.compile(r".*\.(_version|__version__|__about__):.*|.*:__\w+__")
_LITERAL = re.compile(r"[-(]*(b?['\"]|\d|(True|False|None)\b)")


class Spelling:
    def __init__(self, names: Names, homes: Homes) -> None:
        self._names = names
        self._homes = homes
        self._trace = names.package.trace
        self.unexported: dict[str, str] = {}  # the homes of those mentioned so far, by their paths
        self._unexported_home = self._trace.question("unexported", self._claim_home)

    def text(self, code: Code, page: str = "") -> str:
        """Return the text that the contract stores or, given a module, the text to show in that module's section."""
        if isinstance(code, str):
            return code
        text = previous = ""
        for part in code:
            if isinstance(part, str):
                # An alias for a union needs brackets before its arguments.
                text += f"({previous}){part}" if part[0] == "[" and " | " in previous else previous + part
                previous = ""
            elif part["kind"] == "label":
                text += part["shown"] if page else part["stored"]
            elif part["kind"] == "union":
                members = [self.text(member, page) for member in part["members"]]
                text += union_text(one for member in members for one in split_outside_brackets(member, " | "))
            else:
                key = part["kind"], part["path"], page
                # A recursive private alias says "..." of itself.
                previous = self._trace.shared(key, "...", self._reference, *key)
        return text + previous

    def _reference(self, kind: str, path: str, page: str) -> str:
        target = self._names.resolve(path)
        outermost, dot, member = target.name.partition(".")
        home = self._homes(f"{target.module}:{outermost}")
        fact = target.fact
        if fact and fact["kind"] == "typevar":
            name, limits = target.name.rpartition(".")[2].lstrip("_"), self.text(fact["value"], page)
            return f"{name}({limits})" if limits else name
        if _VERSION.fullmatch(target.path):
            return target.name
        if fact and "value" in fact and _is_inlined(fact, member, bool(home)):
            if len(value := self.text(fact["value"])) <= _LONGEST_INLINED:
                return self.text(fact["value"], page)
            if fact["kind"] != "type" or dot:
                return f"_{short_hash(value)}"
            home = self._unexported_home(target.path)
        if not home:
            if not self._names.is_ours(target.module):
                return external_name(target.path)
            owner = self._names.member(target.module, outermost) if outermost else None
            if not (owner and owner.fact):
                return target.name or target.module  # from a wildcard import or a compiled module
            if owner.fact["kind"] != "class" or (kind == "value" and not dot):
                return "..."
            home = self._unexported_home(owner.path)
        module, _, name = home.rpartition(".")
        return (name if module == page else home) + dot + member

    def _claim_home(self, path: str) -> str:
        if path not in self.unexported:
            home = f"{self._names.package.name}.{UNEXPORTED}.{path.partition(':')[2]}"
            while home in self.unexported.values():
                home += "_"
            self.unexported[path] = home
        return self.unexported[path]


def _is_inlined(fact: Fact, member: str, is_public: bool) -> bool:
    """Return whether a signature shows a name's value: it does for a private name, and for a plain constant."""
    if member:
        return member.rpartition(".")[2].startswith("_")
    value = fact["value"]
    return not is_public or (fact["kind"] == "variable" and isinstance(value, str) and bool(_LITERAL.match(value)))
