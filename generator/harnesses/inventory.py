"""Lists every part of a plugin, with what becomes of it on one harness."""

import codecs
import posixpath
from collections.abc import Iterator

from generator.bundle.model import Bundle
from generator.core.errors import InputError
from generator.harnesses import (
    agents,
    authored,
    bodies,
    commands,
    hooks,
    language_servers,
    prompts,
    server_forms,
    servers,
    skills,
)
from generator.harnesses.parts import Part, joined, left_out
from generator.harnesses.targets import Target

HOOKS_LOST = "the hooks in its front matter do not run"
_BY_USER_ONLY = "disable-model-invocation"
_SKILL_KEYS = ("agent", "context", "disallowed-tools", "model", "paths")
# Each further kind of part, with its key in a manifest and its default file or folder.
_OTHER_KINDS = (
    ("output-style", "outputStyles", "output-styles"),
    ("workflow", "workflows", "workflows"),
    ("theme", "themes", "themes"),
    ("monitor", "monitors", "monitors/monitors.json"),
)


def parts(bundle: Bundle, target: Target) -> list[Part]:
    """Returns the parts as gen leaves them for the target. One whose file cannot be read is absent."""
    listed = [*_skills(bundle, target), *commands.carry(bundle, target).parts, *agents.carry(bundle, target).parts]
    for kind, read in (("hook", hooks.parts), ("server", servers.parts), ("lsp-server", language_servers.parts)):
        try:
            listed += read(bundle, target)
        except InputError as error:
            listed += [
                Part(kind, fault.file.name if fault.file else kind, "absent", fault.text) for fault in error.messages
            ]
    return [*listed, *_settings(bundle, target), *_others(bundle, target)]


def _skills(bundle: Bundle, target: Target) -> Iterator[Part]:
    for path in skills.shipped(bundle):
        name, data = posixpath.basename(posixpath.dirname(path)) or bundle.name, bundle.read(path)
        if not target.skills:
            yield Part("skill", name, "absent", f"{target.title} loads no skills")
        elif target.plugin.skips_bom and data.startswith(codecs.BOM_UTF8):
            yield Part("skill", name, "absent", "it starts with a byte order mark; save it as plain UTF-8")
        elif target.plugin.is_source:
            yield Part("skill", name, "native")
        else:
            is_moved = target.plugin.format != "plugin" and path not in skills.paths(bundle)
            faults = "; ".join(f"may not load: {fault.text}" for fault in skills.problems(bundle, path, True))
            yield Part(
                "skill", name, "converted" if is_moved else "native", faults or _skill_loss(bundle, path, target)
            )


def _skill_loss(bundle: Bundle, path: str, target: Target) -> str:
    """Returns what Claude Code does with a skill, and the target does not."""
    skill = prompts.read(bundle, "", path)
    ignored = [key for key in _SKILL_KEYS if key in skill.front and key not in target.plugin.skill_keys]
    policy = posixpath.join(posixpath.dirname(path), target.commands.policy_file)
    is_open = _BY_USER_ONLY not in target.plugin.skill_keys and policy not in bundle.authored
    losses = [
        HOOKS_LOST if skill.front.get("hooks") else "",
        "the model may start it unasked" if skill.text(_BY_USER_ONLY).lower() == "true" and is_open else "",
    ]
    return joined(
        [*losses, *bodies.losses_as_text(skill.body), prompts.unfilled(skill.body), left_out("keys", ignored)]
    )


def _settings(bundle: Bundle, target: Target) -> Iterator[Part]:
    for key in server_forms.settings(bundle):
        variable = server_forms.setting_variable(bundle.name, key)
        if target.plugin.is_source:
            yield Part("setting", key, "native")
        elif authored.manifest_for(bundle, target):
            yield Part("setting", key, "absent", "gen converts nothing beside a hand-written manifest")
        else:
            loss = "" if target.mcp.settings else f"the user is not asked for it, and sets {variable}"
            yield Part("setting", key, "converted", loss)


def _others(bundle: Bundle, target: Target) -> Iterator[Part]:
    for kind, key, default in _OTHER_KINDS:
        named = bundle.manifest.get(key)
        names = []
        for place in (source for source in authored.as_list(named) or [default] if isinstance(source, str)):
            paths = (path for path in sorted(bundle.authored) if f"{path}/".startswith(f"{place}/"))
            names += [posixpath.splitext(posixpath.basename(path))[0] for path in paths]
        is_read = target.plugin.is_source or (named and key in target.plugin.keys)
        for name in names or ([key] if named else []):
            yield (
                Part(kind, name, "native")
                if is_read
                else Part(kind, name, "absent", f"{target.title} does not load it")
            )
