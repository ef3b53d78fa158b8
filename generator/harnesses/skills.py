"""Finds a plugin's skills, and checks a SKILL.md against the Agent Skills format."""

import posixpath
import re
from typing import TYPE_CHECKING

from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message
from generator.harnesses import authored

if TYPE_CHECKING:
    from yaml import MappingNode, ScalarNode

MAX_FRONT_MATTER = 32_000
LIMITS = {"name": 64, "description": 1024, "compatibility": 500}
FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


def paths(bundle: Bundle) -> list[str]:
    return sorted(path for path in bundle.authored if re.fullmatch(r"skills/[^/]+/SKILL\.md", path))


def shipped(bundle: Bundle) -> list[str]:
    """Returns each SKILL.md: in skills/, at the root, and in or just below the folders that the manifest names."""
    folders = [folder for folder in authored.as_list(bundle.manifest.get("skills")) if isinstance(folder, str)]
    named = [
        path
        for path in sorted(bundle.authored)
        if posixpath.basename(path) == "SKILL.md"
        and any(posixpath.normpath(f"{path}/{up}") in folders for up in ("..", "../.."))
    ]
    if named and bundle.entry is not None:  # A marketplace entry ships only the skills that it lists.
        return named
    return list(dict.fromkeys([*paths(bundle), *(["SKILL.md"] if has_root_skill(bundle) else []), *named]))


def has_skills_folder(bundle: Bundle) -> bool:
    return any(path.startswith("skills/") for path in bundle.authored)


def has_root_skill(bundle: Bundle) -> bool:
    """Claude Code takes the plugin's own folder for a skill, but only while there is no skills/ folder."""
    return "SKILL.md" in bundle.authored and not has_skills_folder(bundle)


def references_folder(bundle: Bundle) -> str:
    """Returns the folder for generated pages, which is beside the SKILL.md that links to them."""
    if has_root_skill(bundle):
        return "references"
    # On Copilot, a new skill would hide the command of its name.
    would_hide = (
        f"commands/{bundle.name}.md" in bundle.authored and f"skills/{bundle.name}/SKILL.md" not in bundle.authored
    )
    return f"skills/{bundle.name}{'-reference' if would_hide else ''}/references"


def problems(bundle: Bundle, path: str, only_syntax: bool = False) -> list[Message]:
    """Returns each reason why a harness might not load the skill."""
    try:
        if only_syntax and not FRONT_MATTER.match(bundle.text(path)):
            return []
        front, _ = _parse(bundle, path)
    except InputError as error:
        return error.messages
    file, causes = bundle.folder / path, []
    for key, limit in () if only_syntax else LIMITS.items():
        node = _text(front, key)
        if not node:
            if key != "compatibility":
                causes.append(f"{key}: is missing, empty or not text; write it, in quotes if need be")
        elif len(text := node.value.strip()) > limit:
            causes.append(f"{key}: {len(text)} characters is more than the limit of {limit}; shorten it")
        elif key == "name" and text != file.parent.name:
            causes.append(f'name: "{text}" is not the name of its folder, "{file.parent.name}"; make them the same')
        elif key == "name" and not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", text):
            causes.append(f'name: "{text}" is not lower-case letters and digits joined by single hyphens; rename it')
    return [Message(file, cause) for cause in causes]


def with_clause(bundle: Bundle, path: str, clause: str) -> tuple[str, str]:
    """Returns the skill's front matter, with `clause` at the end of its description, and its body."""
    import yaml

    front, body = _parse(bundle, path)
    description = _text(front, "description")
    assert description, "the skill was checked with its requirement"
    description.value, description.style = " ".join(f"{description.value} {clause}".split()), '"'
    if (over := len(description.value) - LIMITS["description"]) > 0:
        cause = "leaves no room for the clause that says when to run the fallback step"
        raise InputError.at(bundle.folder / path, f"description: {cause}; shorten it by {over} characters")
    return yaml.serialize(front, allow_unicode=True, width=2 * MAX_FRONT_MATTER).rstrip("\n"), body.strip("\n")


def _parse(bundle: Bundle, path: str) -> "tuple[MappingNode, str]":
    """Returns the front matter and the body. YAML nodes keep each scalar's spelling, and never expand an alias."""
    import yaml

    file, text = bundle.folder / path, bundle.text(path)
    match = FRONT_MATTER.match(text)
    if not match:
        raise InputError.at(file, "has no front matter; start the file with a line ---, name:, description: and ---")
    if len(match[1]) > MAX_FRONT_MATTER:
        raise InputError.at(file, f"the front matter is longer than {MAX_FRONT_MATTER} characters; shorten it")
    try:
        front = yaml.compose(match[1], yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 2 if error.problem_mark else 1
        raise InputError.at(
            file,
            f"line {line}: the front matter is not valid YAML: {error.problem}; "
            'put a value that holds ": " in quotes, and indent and separate with plain spaces',
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError.at(file, "the front matter holds a control character or is nested too deep; fix it") from None
    if not isinstance(front, yaml.MappingNode):
        raise InputError.at(file, "the front matter is not lines of key: value; give it a name and a description")
    seen = set()
    for key, _ in front.value:
        if not isinstance(key, yaml.ScalarNode) or key.value in seen:
            raise InputError.at(file, f"line {key.start_mark.line + 2}: the key is repeated or not text; remove it")
        seen.add(key.value)
    return front, text[match.end() :]


def _text(front: "MappingNode", key: str) -> "ScalarNode | None":
    nodes = (node for name, node in front.value if name.value == key and node.id == "scalar")
    return next((node for node in nodes if node.tag.endswith(":str") and node.value.strip()), None)
