"""`plugin-gen init`."""

import json
import os
import posixpath
import re
import unicodedata
from argparse import Namespace
from pathlib import Path

from generator import config, sources
from generator.bundle import manifest
from generator.bundle import scan as bundle
from generator.bundle.copies import MARKETPLACE, Copy
from generator.cli import discovery, output
from generator.cli.discovery import Project
from generator.config import Config, Source
from generator.core import jsonedit, schema
from generator.core.errors import Failure, shown
from generator.core.values import Json, json_text
from generator.harnesses import requirements, scaffold
from generator.render.templates import Templates, quoted
from generator.system import files
from generator.system.cache import Cache

_FETCHERS = {"npx", "bunx", "pnpx", "uvx", "pipx", "docker"}


def run(args: Namespace) -> int:
    root = discovery.root_above(Path.cwd().resolve())
    templates = Templates()
    project = discovery.look(root)
    wanted: dict[str, str] = {}
    added: dict[str, str] = {}
    if (found := config.nearest(root, Cache())) and found.home == root:
        settings = found
        if unlisted := [target for target in args.target if target not in settings.targets]:
            output.notice(f"{shown(settings.file)} is kept as it is; add {', '.join(unlisted)} to its `targets`")
    else:
        file = root / (config.PYPROJECT if (root / config.PYPROJECT).is_file() else config.OWN_FILE)
        settings, added[file.name] = _configuration(file, project, args.target, templates)
    folder = settings.plugin
    exists = any((settings.folder / place).is_file() for place in manifest.PLACES)
    main = Copy(settings.folder / (bundle.manifest_path(settings.folder) if exists else "plugin.json"))
    main = main.read(None) if exists else main._replace(text=json_text(_manifest(project, args.name)))
    values = main.document()
    schema.validate(values, "manifest", main.path)
    name = values["name"]
    about = str(values.get("description") or name)
    wanted[f"{folder}/skills/{name}/SKILL.md"] = templates.render(
        "skill.md.j2", name=name, about=" ".join(about.split())[:500], sources=settings.sources
    )
    if not bundle.marketplace(settings.folder, name):
        wanted[MARKETPLACE] = _marketplace(root, values, about, folder)
    text = main.text
    for kind in args.requirement:
        requirement, parts = scaffold.requirement(kind, name, templates)
        text = _requiring(main._replace(text=text), requirement)
        wanted |= {f"{folder}/{path}": content for path, content in parts.items()}
    for path in _told_of_generated_files(root, settings):
        added[path] = templates.render("generated-paths.j2", file=path, folder=folder, name=name)
    edits = [
        files.Edit(posixpath.normpath(path), None, content.encode(), content.startswith("#!"))
        for path, content in wanted.items()
        if not os.path.lexists(root / path)
    ]
    edits += [_appended(root, path, content) for path, content in added.items()]
    if text != main.text and main.path == settings.folder / manifest.CLAUDE:
        # Claude's strict validation refuses `extensions`, so the requirements get a manifest of their own.
        edits.append(files.Edit(posixpath.normpath(f"{folder}/plugin.json"), None, text.encode()))
    elif not exists or text != main.text:
        edits.append(files.Edit(os.path.relpath(main.path, root), main.data or None, text.encode()))
    files.apply(root, edits)
    for edit in edits:
        output.say(f"{'added to' if edit.before else 'wrote'} {shown(root / edit.path)}")
    output.say("Next, run `plugin-gen`, then `plugin-gen install-hook`." if edits else "nothing to add", "bold")
    return 0


def _configuration(file: Path, project: Project, targets: list[str], templates: Templates) -> tuple[Config, str]:
    """Each source is tried, so that the config works as written. One that fails is left in as a comment."""
    taken = project.plugin is None and (file.parent / "plugin" / "__init__.py").exists()
    settings = Config(file, file.parent, [], project.plugin or ("agent-plugin" if taken else "plugin"))
    prefix = "tool.plugin-gen." if file.name == config.PYPROJECT else ""
    tables = []
    problems = _problems(settings._replace(sources=project.sources))
    for source in project.sources:
        problem = problems.get(source.label)
        if problem:
            output.notice(f"{source.label} is in the config as a comment: {problem}")
        else:
            settings = settings._replace(sources=[*settings.sources, source])
        tables.append({"title": prefix + schema.key_path(source[:2]), "values": _keys(source), "works": not problem})
    text = templates.render(
        "config.toml.j2", prefix=prefix, plugin=settings.plugin, targets=targets, tables=tables, toml=_toml
    )
    return settings, text


def _keys(source: Source) -> Json:
    defaults = Source(source.kind, source.name)._asdict()
    return {key: value for key, value in source._asdict().items() if value and value != defaults[key]}


def _problems(settings: Config) -> dict[str, str]:
    """Why each source that does not work does not, by its label."""
    found = {}
    for source in settings.sources:
        if source.url or not _FETCHERS.isdisjoint(source.command[:1]):
            found[source.label] = "it is not this project's code, and reading it needs the network"
        elif faults := schema.problems({source.kind: {source.name: _keys(source)}}, "config", None):
            found[source.label] = "\n".join(map(str, faults))
    tried = [source for source in settings.sources if source.label not in found]
    for source, result in zip(tried, sources.try_all(settings._replace(sources=tried), Cache()), strict=True):
        if isinstance(result, Failure):
            found[source.label] = str(result).removeprefix(f"{shown(settings.file)}: {source.label}: ")
    return found


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(inner)}" for key, inner in value.items()) + " }"
    return quoted(value)


def _manifest(project: Project, name: str | None) -> Json:
    plain = unicodedata.normalize("NFKD", project.name).encode("ascii", "ignore").decode()
    name = name or re.sub(r"[^a-z0-9]+", "-", plain.lower())[:64].strip("-") or "project"
    return {
        "name": name,
        "version": manifest.FIRST_VERSION,
        "description": project.description or f"How to work with {name}.",
        "author": {"name": project.author or f"The {name} maintainers"},
    }


def _marketplace(root: Path, values: Json, about: str, folder: str) -> str:
    name = values["name"]
    entry = {"name": name, "source": "./" if folder == "." else f"./{folder}"}
    if (root / MARKETPLACE).exists():
        output.notice(f'{shown(root / MARKETPLACE)} does not list the plugin; add {json.dumps(entry)} to "plugins"')
    author = values.get("author")
    owner = (author.get("name") if isinstance(author, dict) else author) or f"The {name} maintainers"
    return json_text({"name": name, "description": about, "owner": {"name": owner}, "plugins": [entry]})


def _requiring(main: Copy, requirement: Json) -> str:
    """The manifest's text with the requirement added, unless it has one of that id."""
    listed = requirements.declared(main.document())
    if any(other["id"] == requirement["id"] for other in listed):
        return main.text
    place = ["extensions", requirements.NAMESPACE]
    if requirements.NAMESPACE not in main.document().get("extensions", {}):
        return jsonedit.put(main.text, place, {"contractVersion": "1.0.0", "requires": [requirement]})
    return jsonedit.put(main.text, [*place, "requires", len(listed)], requirement)


def _told_of_generated_files(root: Path, settings: Config) -> list[str]:
    """Files at the top that should list the generated ones. A plugin's own folder gets its .gitattributes from gen."""
    uses_prettier = any(root.glob(".prettier*")) or any(root.glob("prettier.config.*"))
    uses_prettier |= any(
        b"prettier" in (files.current(root / f) or b"") for f in ("package.json", ".pre-commit-config.yaml")
    )
    wanted = {".gitattributes": settings.is_plugin, ".prettierignore": uses_prettier}
    return [path for path in wanted if wanted[path] and b"plugin-gen" not in (files.current(root / path) or b"")]


def _appended(root: Path, path: str, text: str) -> files.Edit:
    before = files.current(root / path)
    gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
    added = (gap + text).replace("\n", "\r\n" if b"\r\n" in (before or b"") else "\n")
    return files.Edit(path, before, (before or b"") + added.encode())
