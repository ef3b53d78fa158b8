"""Converts a plugin's commands from Claude Code's form to a target's."""

import json
import posixpath
import re
from collections.abc import Callable

from generator.bundle.model import Bundle
from generator.core.marks import mark
from generator.harnesses import authored, bodies, prompts, skills
from generator.harnesses.parts import Carried, Part, joined, left_out, slug
from generator.harnesses.prompts import ROOT, Prompt
from generator.harnesses.targets import Target

_RUN_NOTE = "A shell command marked with `!` below has not been run: run it, and use its output in its place."
_POSITIONAL_NOTE = "`$0`, `$1` and so on, like `$ARGUMENTS[0]`, stand for the words of the arguments, counted from 0."
_MAX_MIGRATED_BYTES = 3500


def carry(bundle: Bundle, target: Target) -> Carried:
    """Returns the converted commands, and what becomes of each command."""
    carried = Carried({}, {}, [])
    for command in prompts.read_all(bundle, "commands", bundle.manifest):
        settled = prompts.settled(bundle, "command", command, target, target.commands.form)
        carried.parts.append(settled or _carry_one(bundle, command, target, carried))
    return carried


def _carry_one(bundle: Bundle, command: Prompt, target: Target, carried: Carried) -> Part:
    if target.commands.form == "toml" and _toml_path(command) in bundle.authored:
        return Part("command", command.name, "native")
    part, written = _as_written(bundle, command, target), authored.manifest_for(bundle, target)
    # Only a converted command tells the model where the plugin's folder is.
    if not written and (part.reaches != "native" or not target.commands.reads_markdown or ROOT in command.body):
        return _FORMS[target.commands.form](bundle, command, target, carried)
    if written and part.reaches == "absent":
        return _absent(command, f"{part.lossage}, and gen converts nothing beside {written.path}")
    return part


def _as_written(bundle: Bundle, command: Prompt, target: Target) -> Part:
    """Returns what the harness makes of Claude Code's file by itself."""
    if target.commands.migrates:
        is_plain = not re.search(r"\$(ARGUMENTS|\d)|\{\{|!`|(^|\s)@\S", command.body)
        if not (is_plain and command.text("description") and len(command.body.encode()) < _MAX_MIGRATED_BYTES):
            return _absent(command, f"{target.title} makes a skill only of a short, plain command with a description")
    elif not target.commands.reads_markdown:
        return _absent(command, f"{target.title} does not read Markdown commands")
    elif ":" in command.name or not command.path or not command.is_valid_yaml:
        return _absent(command, f"{target.title} reads only a file with valid YAML that is in no subfolder")
    elif f"skills/{command.name}/SKILL.md" in bundle.authored:
        return _absent(command, "the skill of the same name hides it")
    return Part("command", command.name, "native", _lossage(command, target, bodies.losses_as_text(command.body)))


def _skill(bundle: Bundle, command: Prompt, target: Target, carried: Carried) -> Part:
    """Adds a skill. Nothing fills in its placeholders, so a preface tells the model what they mean."""
    name = slug(command.name)
    if f"skills/{name}/SKILL.md" in bundle.authored or (name == bundle.name and not target.commands.reads_markdown):
        name = f"{name[:56]}-command"  # The plugin's own name is kept for its main skill.
    folder = f"{target.commands.folder}/{name}"
    if (path := f"{folder}/SKILL.md") in carried.files:
        return _absent(command, f"another command is also called {name} here; rename one")
    body, has_shell = command.body, bodies.SHELL.search(command.body)
    notes = [
        "`$ARGUMENTS` stands for what the user wrote after this skill's name." if "$ARGUMENTS" in body else "",
        _POSITIONAL_NOTE if bodies.has_numbered(body) else "",
        f"`{ROOT}` stands for `{posixpath.relpath('.', folder)}` from this file's folder." if ROOT in body else "",
        _RUN_NOTE if has_shell else "",
    ]
    front: dict[str, object] = {"name": name, "description": command.description[: skills.LIMITS["description"]]}
    if command.text("disable-model-invocation").lower() == "true":
        front["disable-model-invocation"] = True
        if policy := target.commands.policy_file and f"{folder}/{target.commands.policy_file}":
            carried.files[policy] = f"# {mark(policy)}\npolicy:\n  allow_implicit_invocation: false\n"
    carried.files[path] = prompts.markdown(path, front, _with_notes(notes, body))
    losses = [f"becomes the skill {name}", "the model is asked to run its shell commands" if has_shell else ""]
    return Part("command", command.name, "converted", _lossage(command, target, losses, ROOT))


def _toml(bundle: Bundle, command: Prompt, target: Target, carried: Carried) -> Part:
    """Adds a file in Gemini CLI's form, in which `{{args}}`, `!{…}` and `@{…}` are special."""
    path = f"{target.plugin.overlay}/{_toml_path(command)}"
    if path in carried.files:
        return _absent(command, "another command has the same name here; rename one")

    def text(prose: str) -> str:
        # The form has no escape, but an empty shell command comes out as nothing, and so can split a special pair.
        return with_arguments(re.sub(r"[!@](?=\{|\$ARGUMENTS)|\{(?=\{args\}\})", r"\g<0>!{}", prose))

    def with_arguments(source: str) -> str:
        return bodies.with_arguments(source, "{{args}}", "${}", "$")

    def shell(line: str) -> str | None:
        is_plain = not re.search(r"[{}]", re.sub(r"(?<!@)\{[^{}]*\}", "", line))
        # Gemini quotes the arguments as one word, where Claude Code pastes them in as they were typed.
        line, words = re.subn(r'(?<!\S)"\$ARGUMENTS"(?!\S)', "$ARGUMENTS", line)
        return f"!{{{with_arguments(line)}}}" if is_plain and line.count("$ARGUMENTS") == words else None

    body, is_run = _with_shell(command.body.replace(ROOT, target.installed_folder(bundle.name)), text, shell)
    is_positional = bodies.has_numbered(command.body)
    notes = [
        f"{_POSITIONAL_NOTE} The arguments are: {{{{args}}}}" if is_positional else "",
        "" if is_run else _RUN_NOTE,
    ]
    values = {"description": command.description, "prompt": _with_notes(notes, body)}
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    carried.files[path] = f"# {mark(path)}\n" + "".join(lines).replace("\x7f", "\\u007f")
    losses = [
        "the model is asked to pick out its numbered arguments" if is_positional else "",
        "" if is_run else "the model is asked to run a shell command",
    ]
    return Part("command", command.name, "converted", _lossage(command, target, losses, ROOT))


def _config(bundle: Bundle, command: Prompt, target: Target, carried: Carried) -> Part:
    """Adds an entry for the shim to register."""

    def text(prose: str) -> str:
        # opencode runs !`…` anywhere and counts arguments from 1. A zero-width space hides both until the shim acts.
        hidden = bodies.with_arguments(prose, "$ARGUMENTS", "$\u200b[{}]", "$\u200b")
        return re.sub(r"!(?=`)|\$(?=\d)", "\\g<0>\u200b", hidden)

    def shell(line: str) -> str | None:
        return None if re.search(r"`|\$\d|\\\$ARGUMENTS", line) else f"!`{line}`"

    body, is_run = _with_shell(command.body, text, shell)
    name = f"{bundle.name}:{command.name}" if command.name in target.commands.reserved else command.name
    carried.values[name] = {
        "description": command.description,
        "template": _with_notes(["" if is_run else text(_RUN_NOTE)], body),
    }
    losses = [f"is called {name}" if name != command.name else ""]
    losses.append("" if is_run else "the model is asked to run a shell command")
    return Part("command", command.name, "converted", _lossage(command, target, losses, ROOT))


_FORMS = {"skill": _skill, "toml": _toml, "config": _config}


def _with_shell(body: str, text: Callable[[str], str], shell: Callable[[str], str | None]) -> tuple[str, bool]:
    """Returns the converted body, and whether the harness runs all of its shell commands. The others stay text."""
    converted, position, is_run = "", 0, True
    for match in bodies.SHELL.finditer(body):
        line = (match[1] or match[2] or "").strip()
        if injected := None if bodies.has_numbered(line) else shell(line):
            converted += text(body[position : match.start()]) + injected
            position = match.end()
        else:
            is_run = False
    return converted + text(body[position:]), is_run


def _with_notes(notes: list[str], body: str) -> str:
    return "\n\n".join(filter(None, [" ".join(filter(None, notes)), body.strip()]))


def _lossage(command: Prompt, target: Target, losses: list[str], *filled: str) -> str:
    keys = (key for key in command.front if key not in ("name", "description", *target.commands.keys))
    files = "" if target.commands.attaches_files else bodies.unattached(command.body)
    return joined([*losses, files, prompts.unfilled(command.body, *filled), left_out("keys", keys)])


def _toml_path(command: Prompt) -> str:
    return "commands/" + "/".join(re.sub(r"[^\w-]", "_", word) or "_" for word in command.name.split(":")) + ".toml"


def _absent(command: Prompt, why: str) -> Part:
    return Part("command", command.name, "absent", why)
