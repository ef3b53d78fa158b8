"""Reference tables that cog writes into the manual."""

from functools import reduce

from generator.core.resources import SPEC
from generator.core.values import Json
from generator.system.files import read_json


def table(headers: list[str], rows: list[list[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def schema(name: str, pointer: str = "") -> str:
    """The keys of the object at a JSON pointer, such as "/$defs/command", in spec/NAME.schema.json."""
    document = read_json(SPEC / f"{name}.schema.json")

    def at(pointer: str) -> Json:
        return reduce(lambda node, key: node[key], pointer.split("/")[1:], document)

    owner = at(pointer)
    rows = []
    for key, written in owner["properties"].items():
        value = (at(written["$ref"]) if "$ref" in written else {}) | written
        choices = " One of " + ", ".join(f"`{choice}`" for choice in value["enum"]) + "." if "enum" in value else ""
        required = " (required)" if key in owner.get("required", ()) else ""
        rows.append([f"`{key}`{required}", value["description"] + choices])
    return table(["key", "meaning"], [row for row in rows if row[0] != "`$schema`"])


def commands() -> str:
    """Each verb of our own command line."""
    parts = []
    for command in read_json(SPEC / "cli" / "plugin-gen.json")["commands"]:
        rows = [
            [f"`{one['name']}`", one.get("description") or ", ".join(f"`{choice}`" for choice in one["choices"])]
            for one in command.get("positionals", ())
        ]
        for name, option in command.get("options", {}).items():
            value = "" if option["type"] == "boolean" else " " + option.get("metavar", name.upper())
            short = f"-{option['short']}, " if "short" in option else ""
            choices = f" ({', '.join(option['choices'])})" if "choices" in option else ""
            required = " (required)" if name in command.get("required", ()) else ""
            rows.append([f"`{short}--{name}{value}`{required}", option["description"] + choices])
        examples = "\n".join(command["examples"])
        parts += [f"## {command['path'][0]}", f"{command['summary']}.", f"```sh\n{examples}\n```"]
        parts.append(table(["argument", "meaning"], rows))
    return "\n\n".join(parts)
