"""Says how verbs, flags, exit codes and requirements changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from generator.contract.model import Change, Impact
from generator.core.schema import quoted
from generator.core.values import Json
from generator.runtime.verbs import Program

_TEXT = ("summary", "description", "metavar", "examples", "groups")
# These fields name an entry or hold its parts, which are entries of their own.
_PARTS = ("exit", "commands", "path", "positionals", "options", "required")
_EFFECTS = ["read", "write", "spawn", "destructive", None]
_TIERS = ["T1", "T2", "T3", "T4"]


class Entry(NamedTuple):
    """One named thing in a contract."""

    kind: str
    name: str
    fields: Json
    parts: "dict[str, Entry]" = {}  # noqa: RUF012


def entries(contract: Json) -> dict[str, Entry]:
    programs = {f"cli {name}": _program(Program.from_json(name, entry)) for name, entry in contract["cli"].items()}
    requirements = {f"requires {r['id']}": Entry("requirement", r["id"], r) for r in contract.get("requirements", ())}
    return programs | requirements


def structure(by_key: dict[str, Entry]) -> Json:
    return {key: [_without(entry.fields, *_TEXT), structure(entry.parts)] for key, entry in by_key.items()}


def compare(old: dict[str, Entry], new: dict[str, Entry]) -> Iterator[Change]:
    for key in sorted({*old, *new}):
        if key not in new:
            yield Change("breaking", old[key].kind, old[key].name, "removed")
            continue
        kind, name, now, parts = new[key]
        if key not in old:
            detail = "added, required" if now.get("required") or now.get("hardRequired") else "added"
            yield Change("breaking" if now.get("required") else "additive", kind, name, detail)
        elif old[key] != new[key]:
            was = old[key].fields
            for field in sorted({*was, *now}):
                before, after = was.get(field), now.get(field)
                if before != after and field in _TEXT:
                    yield Change("text", kind, name, f"{field} changed")
                elif before != after:
                    detail = f"{field}: {_shown(before)} -> {_shown(after)}"
                    yield Change(_impact(field, before, after), kind, name, detail)
            yield from compare(old[key].parts, parts)


def _program(program: Program) -> Entry:
    codes = program.exit_codes.items()
    parts = {f"exit {label}": Entry("exit code", f"{program.name} {label}", {"code": code}) for label, code in codes}
    for command in program.commands:
        verb = program.verb(command)
        parameters = {
            f"{position:04}": Entry("argument", f"{verb} {positional.name}", positional.to_json())
            for position, positional in enumerate(command.positionals)
        }
        for option in command.options:
            fields = option.to_json() | {"required": option.required}
            parameters[f"--{option.name}"] = Entry("flag", f"{verb} {option.flag}", fields)
        fields = command._replace(positionals=[], options=[]).to_json()
        parts[f"verb {verb}"] = Entry("verb", verb, _without(fields, *_PARTS), parameters)
    return Entry("program", program.name, _without(program.to_json(), *_PARTS), parts)


def _without(fields: Json, *keys: str) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}


def _impact(field: str, old: Any, new: Any) -> Impact:
    """A change is additive when every call that worked still does the same."""
    match field:
        case "choices":
            safe = new is None or (old is not None and set(old) <= set(new))
        case "aliases" | "env":
            safe = _listed(old) <= _listed(new)
        case "requires":
            safe = _listed(new) <= _listed(old)
        case "exclusive":
            safe = all(any(set(group) <= set(wider) for wider in old or ()) for group in new or ())
        case "required" | "hardRequired" | "loopGuardRequired" | "oneRequired":
            safe = not new
        case "tool":
            safe = old is False
        case (
            "short" | "negation" | "default" | "multiple" | "stdin" | "ignoreCase" | "fallbackSkill" | "handlerWindows"
        ):
            safe = old is None
        case "minimum" | "maximum":
            safe = new is None or (old is not None and (new < old) == (field == "minimum"))
        case "type":
            safe = (old, new) in (("integer", "number"), ("boolean", "count"))
        case "effect":
            safe = old in (None, "serve") or (new != "serve" and _EFFECTS.index(new) < _EFFECTS.index(old))
        case "minTier":
            safe = _TIERS.index(new) > _TIERS.index(old)
        case _:
            safe = field in ("handler", "syntax")
    return "additive" if safe else "breaking"


def _listed(value: Any) -> set[str]:
    return {value} if isinstance(value, str) else set(value or ())


def _shown(value: object) -> str:
    return "none" if value is None else quoted(value)
