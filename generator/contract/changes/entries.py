"""Says how verbs, flags, exit codes, requirements, prompts and resources changed."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from generator.contract.model import Change
from generator.core.schema import quoted
from generator.core.values import Json
from generator.runtime.verbs import Command, Program

_TEXT = ("summary", "description", "metavar", "examples", "groups", "title")
# These fields name an entry or hold its parts, which are entries of their own.
_PARTS = ("exit", "commands", "path", "positionals", "options", "required")
_EFFECTS = ["read", "write", "spawn", "destructive", None]
_TIERS = ["T1", "T2", "T3", "T4"]
_DEFAULT_TIMEOUT = 60
_SHORT_LIST = 4


class Entry(NamedTuple):
    """One named thing in a contract."""

    kind: str
    name: str
    fields: Json
    parts: "dict[str, Entry]" = {}  # noqa: RUF012


def entries(contract: Json) -> dict[str, Entry]:
    programs = {f"cli {name}": _program(Program.from_json(name, entry)) for name, entry in contract["cli"].items()}
    requirements = {f"requires {r['id']}": Entry("requirement", r["id"], r) for r in contract.get("requirements", ())}
    return programs | requirements | _offerings(contract["mcp"])


def verbs(contract: Json) -> dict[str, Entry]:
    """Returns the entry of each verb, under its words."""
    parts = (part for entry in entries(contract).values() for part in entry.parts.values())
    return {part.name: part for part in parts if part.kind == "verb"}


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
            # A harness that cannot run a hard requirement's handler no longer takes the plugin.
            breaks = now.get("required") or (now.get("hardRequired") and "handler" in now)
            yield Change("breaking" if breaks else "additive", kind, name, detail)
        elif old[key] != new[key]:
            was = old[key].fields
            for field in sorted({*was, *now}):
                before, after = was.get(field), now.get(field)
                if before != after and field in _TEXT:
                    yield Change("text", kind, name, f"{field} changed")
                elif before != after:
                    detail = f"{field}: {_transition(before, after)}"
                    yield Change("additive" if _is_safe(field, old[key], new[key]) else "breaking", kind, name, detail)
            yield from compare(old[key].parts, parts)


def captured_words(old: Json, new: Json) -> dict[str, str]:
    """Returns the verbs with a new word that a shorter verb took as its first argument, each with an explanation."""
    captured = {}
    for name in old["cli"].keys() & new["cli"].keys():
        before, after = (Program.from_json(name, contract["cli"][name]) for contract in (old, new))
        by_path = {tuple(command.path): command for command in before.commands}
        known = {words for command in before.commands for words in _word_sequences(command)}
        for command in after.commands:
            for words in _word_sequences(command) - known:
                if (shorter := by_path.get(words[:-1])) and (argument := _taker(shorter, command, words[-1])):
                    captured[after.verb(command)] = f'"{words[-1]}" was a value of {before.verb(shorter)} <{argument}>'
    return captured


def _word_sequences(command: Command) -> set[tuple[str, ...]]:
    """Returns the words that select the verb or one of its groups."""
    path = command.path
    return {(*path[:-1], alias) for alias in command.aliases} | {tuple(path[: n + 1]) for n in range(len(path))}


def _taker(shorter: Command, longer: Command, word: str) -> str:
    """Returns the name of the shorter verb's argument that took the word, and no longer comes before it, or ""."""
    depth = len(shorter.path)
    own = [positional for positional in shorter.positionals if positional.depth is None]
    if not own or word.startswith("-") or any(positional.depth == depth for positional in longer.positionals):
        return ""
    return own[0].name if own[0].type == "string" and word in (own[0].choices or [word]) else ""


def _offerings(servers: Json) -> dict[str, Entry]:
    """Returns the prompts, resources and resource templates of MCP servers."""
    listed = []
    for server, entry in servers.items():
        for prompt in entry.get("prompts", ()):
            name = f"{server}/{prompt['name']}"
            arguments = {
                one["name"]: Entry("prompt argument", f"{name}.{one['name']}", one)
                for one in prompt.get("arguments", ())
            }
            listed.append(Entry("prompt", name, _without(prompt, "arguments"), arguments))
        for kind, key, address in (("resource", "resources", "uri"), ("template", "resourceTemplates", "uriTemplate")):
            for one in entry.get(key, ()):
                # A client asks for it by its address, so its name is only a label.
                fields = _without(one, "name", "title") | {"title": [one.get("name"), one.get("title")]}
                listed.append(Entry(kind, f"{server}/{one[address]}", fields))
    return {f"{entry.kind} {entry.name}": entry for entry in listed}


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


def _is_safe(field: str, before: Entry, after: Entry) -> bool:
    """Returns whether every call that worked still does the same after one field has changed."""
    old: Any = before.fields.get(field)
    new: Any = after.fields.get(field)
    fold = str.casefold if after.fields.get("ignoreCase") else str
    match field:
        case "choices" | "choicesAt":
            slots = zip(_choices(before.fields, fold), _choices(after.fields, fold), strict=False)
            safe = all(not now or (was and was <= now) for was, now in slots)
        case "default":
            safe = old is None or (isinstance(old, str) and isinstance(new, str) and fold(old) == fold(new))
        case "timeout":
            safe = (new or _DEFAULT_TIMEOUT) >= (old or _DEFAULT_TIMEOUT)
        case "aliases" | "negationAliases" | "env":
            safe = _listed(old) <= _listed(new)
        case "requires":
            safe = _listed(new) <= _listed(old)
        case "exclusive":
            rules = [set(group) for group in (*(old or ()), *before.fields.get("oneRequired", ()))]
            groups = [set(group) - _new_parameters(before, after) for group in new or ()]
            safe = all(len(group) < 2 or any(group <= wider for wider in rules) for group in groups)
        case "oneRequired":
            added = _new_parameters(before, after)
            safe = all([name for name in group if name not in added] in (old or ()) for group in new or ())
        case "required" | "hardRequired" | "loopGuardRequired":
            safe = not new
        case "tool":
            safe = old is False
        case (
            "short" | "negation" | "multiple" | "stdin" | "ignoreCase" | "mimeType" | "fallbackSkill" | "handlerWindows"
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
    return safe


def _choices(fields: Json, fold: Callable[[str], str]) -> list[set[object]]:
    """Returns the choices of each value of a parameter in turn. An empty set allows any value."""
    count = fields["nargs"] if isinstance(fields.get("nargs"), int) else 1
    slots = fields.get("choicesAt") or [fields.get("choices", ())] * count
    return [{fold(choice) if isinstance(choice, str) else choice for choice in slot} for slot in slots]


def _new_parameters(before: Entry, after: Entry) -> set[str]:
    """Returns the names of the parameters that a verb has gained, which no earlier call can have given."""
    gained = after.parts.keys() - before.parts.keys()
    return {after.parts[key].fields.get("name", key.removeprefix("--")) for key in gained}


def _listed(value: Any) -> set[str]:
    return {value} if isinstance(value, str) else set(value or ())


def _transition(old: object, new: object) -> str:
    """Returns the two values. Two long lists are shown without the items that they share."""
    if isinstance(old, list) and isinstance(new, list) and len(old) > _SHORT_LIST:
        old, new = (["…", *(item for item in one if item not in other)] for one, other in ((old, new), (new, old)))
    return f"{_shown(old)} -> {_shown(new)}"


def _shown(value: object) -> str:
    return "none" if value is None else quoted(value)
