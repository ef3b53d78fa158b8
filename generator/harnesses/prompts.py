"""Reads a plugin's commands and agents, which are Markdown with front matter, as leniently as Claude Code does."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import InputError
from generator.core.marks import mark
from generator.core.values import Json, table_at
from generator.harnesses import authored, skills
from generator.harnesses.parts import Part, slug
from generator.harnesses.targets import Target

_PLACEHOLDER = re.compile(r"\$\{(CLAUDE_(PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR|SKILL_DIR|SESSION_ID)|user_config\.\w+)\}")
ROOT = "${CLAUDE_PLUGIN_ROOT}"


class Prompt(NamedTuple):
    name: str
    """Its path below its folder, with a colon after each subfolder."""
    path: str
    front: Json
    """Scalars stay text here, so `true` is "true"."""
    body: str
    is_valid_yaml: bool = True
    fault: str = ""
    """Why the file could not be read."""

    def text(self, key: str) -> str:
        value = self.front.get(key)
        return value.strip() if isinstance(value, str) else ""

    @property
    def description(self) -> str:
        """Without one in the front matter, Claude Code takes the body's first line."""
        return self.text("description") or self.body.strip().partition("\n")[0].strip("# ")[:100] or self.name


def read_all(bundle: Bundle, key: str, manifest: Json) -> list[Prompt]:
    """Returns the "commands" or the "agents": those that the manifest names, or else those in that folder."""
    named = manifest.get(key)
    if isinstance(named, dict):
        return [_from_table(bundle, name, table_at(table)) for name, table in named.items()]
    places = [place for place in authored.as_list(named) if isinstance(place, str)] if key in manifest else [key]
    names = {path: name for place in places for name, path in _files(bundle, place)}
    return [read(bundle, name, path) for path, name in names.items()]


def settled(bundle: Bundle, kind: str, prompt: Prompt, target: Target, form: str) -> Part | None:
    """Returns what becomes of a "command" or an "agent" if no conversion is in question, and otherwise None."""
    if target.plugin.is_source:
        return Part(kind, prompt.name, "native")
    if prompt.fault or not form or not slug(prompt.name):
        return Part(kind, prompt.name, "absent", prompt.fault or f"{target.title} takes no such {kind} from a plugin")
    if authored.is_under_standard(bundle, target):
        return Part(kind, prompt.name, "absent", f"the Agent Plugins standard has no {kind}s; make it a skill")
    return None


def unfilled(text: str, *filled: str) -> str:
    """Returns the loss of the placeholders that only Claude Code fills in, but for those in `filled`."""
    left = dict.fromkeys(match[0] for match in _PLACEHOLDER.finditer(text) if match[0] not in filled)
    return f"not filled in: {', '.join(left)}" if left else ""


def markdown(path: str, front: Mapping[str, object], body: str) -> str:
    """Returns a generated file with front matter."""
    import yaml

    values = yaml.safe_dump(dict(front), sort_keys=False, allow_unicode=True, width=2**20, default_style='"')
    # Not every harness parses YAML in full, so each key is left plain.
    values = re.sub(r'(?m)^"([\w-]+)":( !!(?:int|bool) "(\w+)")?', lambda m: f"{m[1]}: {m[3] or ''}".strip(), values)
    return f"---\n# {mark(path)}\n{values}---\n\n{body.strip()}\n"


def _files(bundle: Bundle, place: str) -> Iterator[tuple[str, str]]:
    prefix = f"{place}/".removeprefix("./")
    for path in sorted(bundle.authored):
        if path.endswith(".md") and (path == place or path.startswith(prefix)):
            below = posixpath.basename(path) if path == place else path.removeprefix(prefix)
            yield below.removesuffix(".md").removesuffix(".agent").replace("/", ":"), path


def _from_table(bundle: Bundle, name: str, table: Json) -> Prompt:
    """Returns a command that the manifest describes by its `source` or its `content`."""
    path = posixpath.normpath(str(table.get("source", "")))
    if "content" in table:
        prompt = Prompt(name, "", {}, str(table["content"]))
    elif path in bundle.authored:
        prompt = read(bundle, name, path)
    else:
        prompt = Prompt(name, "", {}, "", fault="its source is not a file that ships")
    keys = {re.sub("[A-Z]", r"-\g<0>", key).lower(): table[key] for key in table if key not in ("source", "content")}
    return prompt._replace(front=prompt.front | keys)


def read(bundle: Bundle, name: str, path: str) -> Prompt:
    try:
        text = bundle.text(path)
    except InputError as error:
        return Prompt(name, path, {}, "", fault=error.messages[0].text)
    if not (match := skills.FRONT_MATTER.match(text)):
        # To convert it as plain text would drop the restrictions that its author meant.
        if re.match(r"\s*---\s+[\w-]+ *:", text):
            fault = "its front matter is not read; put `---` alone on the first line, and on a line after the keys"
            return Prompt(name, path, {}, "", fault=fault)
        return Prompt(name, path, {}, text)
    if len(match[1]) > skills.MAX_FRONT_MATTER:
        return Prompt(name, path, {}, "", fault=f"its front matter is over {skills.MAX_FRONT_MATTER} characters")
    if (front := _mapping(match[1])) is not None:
        return Prompt(name, path, front, text[match.end() :])
    # Descriptions with a bare colon are common. Each key is then read by itself, so that `tools` still counts.
    front = {}
    for entry in re.findall(r"(?m)^[\w-]+ *:.*(?:\n(?![\w-]+ *:).*)*", match[1]):
        key, _, value = entry.partition(":")
        front |= _mapping(entry) or {key.strip(): value.strip()}
    return Prompt(name, path, front, text[match.end() :], is_valid_yaml=False)


def _mapping(text: str) -> Json | None:
    import yaml

    try:
        value = yaml.load(text, yaml.BaseLoader) or {}
        # An escape may spell half a surrogate pair, which could not be written out.
        "".join(one for one in value.values() if isinstance(one, str)).encode()
    except (yaml.YAMLError, RecursionError, ValueError, AttributeError):
        return None
    return dict(value)
