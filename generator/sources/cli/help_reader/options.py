"""Reads the row of one flag or positional: its spellings, its values, and the tags in its description."""

import json
import re

from generator.core.values import Json
from generator.sources.cli.help_reader.dialects import Dialect
from generator.sources.cli.help_reader.layout import FLAG_START, Row
from generator.sources.parser_reader.parts import MASK

FLAG = r"--?(?:\[no-?\])?[\w?#@](?:[\w-]|[.:](?=\w))*"

_BRACKETED = r"<[^<>]{0,200}>|\{[^{}]{0,5000}\}|\[(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,2000}\]"
_WORD = rf"(?:{_BRACKETED}|\S)+"
_PLACEHOLDER = r"[<\[{(].*|[^a-zA-Z]*[A-Z][^a-z]*|\.\.\.,?|[^=:|]*[=:|]\S*\w"
_TYPES = {
    "integer": r"u?int(?:8|16|32|64)?(?:s|Slice)?|INT|INTEGER(?: RANGE.*)?",
    "number": r"float(?:32|64)?(?:s|Slice)?|FLOAT(?: RANGE.*)?",
}
_LIST_TYPE = r"strings|u?ints|bools|list|\w+(?:Array|Slice)|stringTo\w+"
_REPEATS = (
    r"(?i)multiple values allowed|(?<!not )(?:can|may) be (?:repeated|(?:\w+ ){1,2}(?:multiple times|more than once))"
    r"|\(repeatable\)|\buse (?:\S+ ){1,2}multiple times"
)
_PARALLEL = r"(?i)cpu|\b(?:cores?|processors?|processes|threads?|jobs|workers)\b|parallel|concurren|procs\b"
_SHOWN_DEFAULT = r'\[=(?P<switch>true|false)\]|=(?P<value>"[^"]*"|\d[\d.]*[a-z]{0,2})'
_LIST = r"((?:[^\[\]]|\[[^\[\]]{0,200}\]){0,5000})"
_TAGS = {
    "choices": rf"\[(?:possible values|choices): {_LIST}\]|\(choices: ((?:\"[^\"]{{0,200}}\"(?:, )?)+)(?:\)|, )",
    "default": rf"\[default: {_LIST}\]|(?<![\w\"])\(?default: ([^()]{{1,200}})\)|\(default ([^()\s]+|\"[^\"]*\")\)$",
    "env": rf"\[env(?: var)?: {_LIST}\]|\(env: (\w+)\)|\[(\$\w+(?:, \$\w+)*)\]",
    "aliases": rf"\[alias(?:es)?: {_LIST}\]|\(Alias: (-[^()]{{1,200}})\)",
    "type": r"\[(boolean|string|number|array|count)\]",
    "required": r"[\[;] ?(required)\]",
}


def read_option(row: Row, dialect: Dialect) -> tuple[str, Json] | None:
    """Returns the option's name and its fields in a spec, or None if the row is not understood."""
    head, text = _head_and_text(row)
    flags, values, text = _spellings(head, text)
    if not flags:
        return None
    tags, description = take_tags(_without_processor_count(row.text(text), flags))
    flags += re.findall(FLAG, tags.get("aliases", ""))
    name, fields = named(flags, row.is_boxed or " / " in head)
    if head.endswith(":") and len(values) == 1 and values[0].startswith("="):  # kubectl shows the default instead
        shown = values[0][1:].rstrip(":")
        values = [] if shown in ("true", "false") else ["strings" if shown == "[]" else "string"]
        tags["default"] = shown
    elif shown_value := re.fullmatch(_SHOWN_DEFAULT, "".join(values)):  # and so does an old cobra
        values, tags["default"] = (
            [] if shown_value["switch"] else ["string"],
            shown_value["switch"] or shown_value["value"],
        )
    fields |= _yargs_arity(tags) if dialect.name == "yargs" and not values else arity(values, dialect)
    if fields["type"] == "boolean" and "|vv" in head:
        fields["type"] = "count"
    if fields["type"] != "boolean":
        fields.pop("negation", None)
    elif dialect.name == "yargs" and tags.get("default") == "true":
        fields["negation"] = f"--no-{name}"
    elif dialect.name in ("cobra", "urfave") and tags.get("default") == "true":
        fields.setdefault("negation", f"{fields['flag']}=false")
    if fields["type"] not in ("boolean", "count") and re.search(_REPEATS, description):
        fields |= {} if fields.get("nargs") in ("+", "*") else {"multiple": True}
    return name, with_tags(fields | {"description": description}, tags)


def _without_processor_count(text: str, flags: list[str]) -> str:
    """Many programs print this machine's number of processors as a default, and nothing shows which of them do."""
    if not re.search(_PARALLEL, f"{' '.join(flags)} {text}"):
        return text
    text = re.sub(r"""(?i) ?[(\[]default:? ['"]?\d+['"]?[)\]]""", "", text)
    text = re.sub(r"(?<=[;\[]) ?default: \d+; |; default: \d+(?=\])", "", text)  # click shares one bracket among tags
    return re.sub(r"(?i)(default\w*\W{1,3}(?:to |is )?)\d+", rf"\1{MASK}", text)


def _head_and_text(row: Row) -> tuple[str, str]:
    """Returns the columns that spell the flag, and the description that follows them on the first line."""
    cells = row.cells
    count = 1
    while count < len(cells) and re.fullmatch(rf"(?:{FLAG}[,/ ]*)+", cells[count]):
        count += 1
    # A rich panel has a column for the value.
    if row.is_boxed and cells[count:] and re.fullmatch(r"[A-Z_.:= ]+( ?\[.*\])?|\[\S*\|\S*\]|<.*", cells[count]):
        count += 1
    return " ".join(cells[:count]), " ".join(cells[count:])


def _spellings(head: str, text: str) -> tuple[list[str], list[str], str]:
    """Returns the flags, the placeholders of their values, and the description, which may start inside the head."""
    flags: list[str] = []
    values: list[str] = []
    pending = re.findall(_WORD, re.sub(r"(?<=\w)[,|/](?=-)|\|vv\|vvv|(?<=\w) \((?=-\w\))", " ", head))[::-1]
    is_latest = False
    while pending:
        word = pending.pop()
        if flag := re.match(FLAG, word):
            flags.append(flag[0])
            attached = word[flag.end() :].rstrip(",)")
            values, is_latest = ([attached], True) if attached.strip(":") else (values, False)
        elif word in (",", "/", "|", "or"):
            continue
        elif text or (re.fullmatch(_PLACEHOLDER, word) and word != "A") or not (pending or is_latest):
            values, is_latest = [*(values if is_latest else ()), word.rstrip(",")], True
        elif pending and re.match(FLAG_START, pending[-1]) and word.endswith(","):
            continue
        else:
            return flags, values, " ".join([word, *pending[::-1]])
    return flags, values, text


def named(flags: list[str], has_pairs: bool = False) -> tuple[str, Json]:
    """Returns an option's name, and the fields that spell it. With `has_pairs`, a second long flag may negate it."""
    optional_no = r"\[(no-?)\]"
    flags = [re.sub(optional_no, part, flag) for flag in flags for part in ("", r"\1")]
    flags = list(dict.fromkeys(flags))
    flag = next((one for one in flags if one.startswith("--")), max(flags, key=len))
    others = [one for one in flags if one != flag]
    longs = [one for one in others if one.startswith("--")]
    negations = [one for one in longs if re.fullmatch(rf"--no-?{re.escape(flag[2:])}", one)]
    negation = next(iter(negations or [one for one in longs if has_pairs and one.startswith("--no")]), "")
    short = next((one for one in others if len(one) == 2), "")
    fields = {"flag": flag, "short": short, "aliases": [one for one in others if one not in (short, negation)]}
    return flag.lstrip("-"), fields | ({"negation": negation} if negation else {})


def arity(values: list[str], dialect: Dialect) -> Json:
    """Returns the fields that say what follows a flag, from the placeholders in its row."""
    if values[-1:] in (["..."], ["count"]) and len(values) == 1 and (values == ["..."] or dialect.name == "cobra"):
        return {"type": "count"}
    if not values:
        return {"type": "boolean"}
    written = " ".join(values).removeprefix("=")
    metavar = written.removesuffix("...")
    kind = next((kind for kind, pattern in _TYPES.items() if re.fullmatch(pattern, metavar)), "string")
    fields: Json = {"type": kind, "metavar": re.sub(r"^<([^<>]*)>$", r"\1", metavar).removesuffix("...")}
    is_click_choice = dialect.name == "click" and re.fullmatch(r"\[[^\[\]]*\|[^\[\]]*\]", metavar)
    if listed := re.fullmatch(r"\[?\{([^{}\s]*)\}\]?", values[0]) or (is_click_choice and re.match(r".(.*).", metavar)):
        fields |= {"choices": re.split("[,|]", listed[1]), "metavar": ""}
    is_optional = "[=" in written or (re.fullmatch(_BRACKETED, metavar) and metavar[0] == "[" and not is_click_choice)
    if dialect.name == "cobra":  # any words may name its one value
        fields |= {"multiple": bool(re.fullmatch(_LIST_TYPE, metavar))} | ({"nargs": "?"} if "[=" in written else {})
    elif re.search(r"(?<!,)\.\.\.[\]>]*$", written) and not is_click_choice:
        takes_many = dialect.name in ("argparse", "django", "clap", "commander")
        fields |= {"nargs": "*" if is_optional else "+"} if takes_many else {"multiple": True}
    elif is_optional:
        fields |= {"nargs": "?", "metavar": re.sub(r"^\[=?<?([^<>\[\]]*)>?\]$", r"\1", fields["metavar"])}
    elif len(values) > 1 and kind == "string" and all(re.fullmatch(_PLACEHOLDER, value) for value in values):
        fields["nargs"] = len(values)
    else:
        fields["multiple"] = bool(re.fullmatch(_LIST_TYPE, metavar))
    return fields


def _yargs_arity(tags: dict[str, str]) -> Json:
    kind = tags.get("type") or ("boolean" if tags.get("default") in ("true", "false") else "")
    if kind == "array":
        return {"type": "string", "nargs": "+"}
    # With no type and no default, yargs takes the flag with a value or without one.
    return {"type": kind or "string"} | ({} if kind or tags.keys() & {"default", "choices"} else {"nargs": "?"})


def take_tags(text: str) -> tuple[dict[str, str], str]:
    """Returns what tags such as `[default: 3]` say, and the description without those that become fields."""
    tags = {}
    text = re.sub(r"; (?=default: |required\]|env var: )", "] [", text)  # click puts them all in one bracket
    for name, pattern in _TAGS.items():
        if match := re.search(pattern, text):
            tags[name] = next(group for group in match.groups() if group is not None)
            if name != "default":  # it may be in words, which only the description can hold
                text = f"{text[: match.start()]} {'(' * match[0].endswith(', ')}{text[match.end() :]}"
    if "choices" not in tags and (listed := re.search(r": \{([\w.-]+(?:\|[\w.-]+)+)\}", text)):
        tags["choices"] = listed[1].replace("|", ", ")
    elif listed := re.search(r"Possible values: (- .*)", text):
        tags["choices"] = ", ".join(re.findall(r"(?:^| )- ([\w.+-]+)(?=:| - |$| \[)", listed[1]))
    return tags, " ".join(text.split())


def with_tags(fields: Json, tags: dict[str, str]) -> Json:
    """Returns the fields of an option or a positional, with what its tags say."""
    fields = dict(fields)
    kind = fields.get("type", "string")
    if "required" in tags:
        fields["required"] = True
    # Clap prints the variable's present value after its name.
    if names := re.findall(r"(?:^|, )[`\"$]?([A-Za-z_]\w*)", tags.get("env", "").partition("=")[0], re.ASCII):
        fields["env"] = names
    if tags.get("choices") and kind not in ("boolean", "count"):
        fields["choices"] = [choice.strip("\"' ") for choice in tags["choices"].split(",")]
    if "choices" in fields and kind != "string":
        fields["choices"] = [value for word in fields["choices"] if (value := _typed(word, kind)) is not None]
    is_single = not fields.get("multiple") and fields.get("nargs") in (None, "?")
    if is_single and (default := _typed(tags.get("default", ""), kind)) is not None:
        fields |= {"default": default, "description": re.sub(f" ?(?:{_TAGS['default']})", "", fields["description"])}
    return fields


def _typed(written: str, kind: str) -> object:
    """Returns the value that is written, or None if it is in words or of another type."""
    if kind == "boolean":
        return {"true": True, "false": False}.get(written.lower())
    if kind == "string":
        literal = re.fullmatch(r"\"([^\"\\]+)\"|'([^'\\]+)'|(?!(?:None|null|\[\]|\"\"|'')$)([^\s(]+)", written)
        return literal and next(filter(None, literal.groups()))
    number = r"-?(?:0|[1-9]\d{0,15})" + (r"(?:\.\d{1,15})?" if kind == "number" else "")
    return json.loads(written) if re.fullmatch(number, written, re.ASCII) else None
