"""Works out what a class offers: its visible bases, its members, an enum's values and a record's fields."""

import re
from typing import NamedTuple

from generator.sources.api.code import Code, after, concat, external_name, leading_path, unique
from generator.sources.api.form import Fact, Field, Signature
from generator.sources.api.names import Homes, Names, Target

_MODELS = re.compile(r"(pydantic|pydantic_settings|sqlmodel)\.(.*\.)?(Base|Root|Generic|SQL)(Model|Settings)")
_ENUMS = re.compile(r"enum\.\w*(Enum|Flag)|django\.db\.models\.(\w+\.)?\w*Choices")
# Every object has these, or only Python itself calls them.
_UNLISTED_METHODS = re.compile(r"__(repr|str|del|(attrs_)?(pre|post)_init|[gs]etstate|reduce(_ex)?)__")


class Shape(NamedTuple):
    order: list[Target]  # the class and its readable ancestors, nearest first
    ancestors: set[str]  # the dotted names of the class and all that it inherits from
    bases: list[Code]  # as written, with each private base replaced by its own bases
    own: dict[str, Fact]
    shown: dict[str, Fact]  # its own members, and those of its private bases
    inherited: dict[str, Fact]  # the members of its public bases
    fields: dict[str, bool]  # in order, and whether each can be passed by position


class Classes:
    def __init__(self, names: Names, homes: Homes) -> None:
        self._names = names
        self._homes = homes

    def shape(self, target: Target) -> Shape | None:
        """Return what a class offers, or None while it is being looked up as its own ancestor."""
        return self._names.package.trace.shared(("shape", target.path), None, self._shape, target)

    def _shape(self, target: Target) -> Shape:
        assert target.fact
        order = [target]
        bases: list[Code] = []
        ancestors = {f"{target.module}.{target.name}"}
        shown: dict[str, Fact] = {}
        inherited: dict[str, Fact] = {}
        fields: dict[str, bool] = {}
        for written in reversed(target.fact["bases"]):
            base = self._names.resolve(path) if (path := leading_path(written)) else None
            shape = self.shape(base) if base and base.fact and base.fact["kind"] == "class" else None
            if not (base and shape):
                ancestors.add(external_name(base.path) if base else str(written))
                bases.insert(0, written)
                continue
            order[1:1] = shape.order
            ancestors |= shape.ancestors
            fields |= shape.fields
            inherited |= shape.inherited
            if self._homes(f"{base.module}:{base.name.partition('.')[0]}"):
                bases.insert(0, written)
                inherited |= shape.shown
            else:
                arguments = written[1:]
                bases[:0] = [
                    concat("Generic", arguments) if arguments and after("Generic[", b) else b for b in shape.bases
                ]
                shown |= shape.shown
        # Keeping the last of each repeat gives Python's order for all but contrived hierarchies.
        order = list({ancestor.path: ancestor for ancestor in reversed(order)}.values())[::-1]
        if shown and len(target.fact["bases"]) > 1:
            nearest: dict[str, Fact] = {}
            for ancestor in reversed(order[1:]):
                nearest |= shape.own if (shape := self.shape(ancestor)) else {}
            shown = {name: nearest.get(name, member) for name, member in shown.items()}
        own = _members(target.fact, ancestors, fields)
        own = {name: member for name, member in own.items() if not only_reassigns(member, shown.get(name))}
        return Shape(order, ancestors, unique(bases), own, shown | own, inherited, fields)


def only_reassigns(member: Fact, inherited: Fact | None) -> bool:
    """Return whether a member only gives a new value to an inherited attribute."""
    return bool(inherited and inherited["kind"] == "variable" and member["signatures"] == [{}] and "doc" not in member)


def _members(fact: Fact, ancestors: set[str], fields: dict[str, bool]) -> dict[str, Fact]:
    """Return a class's own public members, and add its own fields to `fields`."""
    members = fact["members"]
    if any(map(_ENUMS.fullmatch, ancestors)):
        members = members | _enum_members(members, ancestors)
    elif style := _record_style(fact, ancestors):
        members = members | _fields(fact, style, fields)
    return {
        name: member
        for name, member in members.items()
        if name[0] != "_" or name in fields or (member["kind"] == "def" and not _UNLISTED_METHODS.fullmatch(name))
    }


def _enum_members(members: dict[str, Fact], ancestors: set[str]) -> dict[str, Fact]:
    result: dict[str, Fact] = {}
    highest = 0
    for name, member in members.items():
        if member["kind"] == "variable" and "value" in member and name[0] != "_":
            value = member["value"]
            if value == "enum.auto()" and "enum.StrEnum" in ancestors:
                value = repr(name.lower())
            elif value == "enum.auto()":  # its number depends on the order
                value = str(1 << highest.bit_length() if ancestors & {"enum.Flag", "enum.IntFlag"} else highest + 1)
            highest = max(highest, int(value)) if isinstance(value, str) and value.isdecimal() else highest
            result[name] = member | {"signatures": [{"value": value}]}
    return result


def _record_style(fact: Fact, ancestors: set[str]) -> str:
    """Return which rules turn a class's attributes into fields, or "" for an ordinary class."""
    if "record" in fact:
        return "attrs" if fact["record"]["attrs"] else "dataclass"
    if "TypedDict" in ancestors:
        return "dict"
    if "NamedTuple" in fact["bases"] or "msgspec.Struct" in ancestors:
        return "tuple"
    return "model" if any(map(_MODELS.fullmatch, ancestors)) else ""


def _fields(fact: Fact, style: str, fields: dict[str, bool]) -> dict[str, Fact]:
    """Return the members that are fields, with a field's signature, and add them to `fields`."""
    options = fact.get("record", {})
    keywords = fact.get("keywords", {})
    members = fact["members"]
    result: dict[str, Fact] = {}
    if style == "model" and "value" in (settings := members.get("model_config", fact)):
        result["model_config"] = settings | {"signatures": [{"value": settings["value"]}]}
    if "record" in fact and ("__init__" in members or not options.get("init", True)):
        return result
    candidates = {name: member["field"] for name, member in members.items() if "field" in member and name not in result}
    if style == "attrs" and not (options["auto_attribs"] and all(field["type"] for field in candidates.values())):
        candidates = {name: field for name, field in candidates.items() if "declared" in field}
    by_name = style in ("dict", "model") or options.get("kw_only", keywords.get("kw_only") == "True")
    for name, field in candidates.items():
        if field["type"] == "dataclasses.KW_ONLY":
            by_name = True
        elif field.get("init", True) and not (style == "model" and name[0] == "_"):
            public = name.lstrip("_") if style == "attrs" else name
            fields[public] = not field.get("kw_only", by_name)
            optional = style == "dict" and keywords.get("total") == "False"
            result[public] = members[name] | {"signatures": [_field_signature(field, optional)]}
    return result


def _field_signature(field: Field, optional: bool) -> Signature:
    annotation = field["type"]
    for marker, means_optional in (("Required[", False), ("NotRequired[", True)):
        if any(after(wrapper + marker, field["type"]) for wrapper in ("", "ReadOnly[", "Annotated[")):
            annotation, optional = after(marker, annotation, "]") or annotation, means_optional
    signature: Signature = {"keyword": "field", "annotation": annotation} if annotation else {"keyword": "field"}
    return signature | {"value": field.get("default", "...")} if optional or "default" in field else signature
