"""`plugin-gen init`."""

import functools
import json
import os
import posixpath
import re
import unicodedata
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from generator import config
from generator.bundle import manifest, marketplaces, scan
from generator.bundle.statements import Document, Documents
from generator.cli import adoption, discovery, init_report, new_config, new_skill, new_sources, output
from generator.cli.discovery import Findings
from generator.cli.new_sources import Trial
from generator.config import Plugin, Project
from generator.core import jsonedit, schema
from generator.core.errors import shown
from generator.core.values import Json, json_text
from generator.harnesses import requirements, scaffold, skills, targets
from generator.render.templates import Templates
from generator.system import files
from generator.system import tree as trees
from generator.system.cache import Cache

_NEXT = "Next, run `plugin-gen`, then `plugin-gen install-hook`."


class _Target(NamedTuple):
    """The plugin that init completes, whether or not it is there yet."""

    folder: str
    main: Document
    """Its authored manifest."""
    stored: bytes | None
    """That file as it is on the disk, or None for a new plugin."""
    references: str
    is_offered: bool
    """Whether a marketplace file lists it."""

    @property
    def name(self) -> str:
        return str(self.main.values["name"])

    @property
    def skill(self) -> str:
        """The folder of the skill that the references belong to, from the plugin's folder."""
        return posixpath.dirname(self.references)


def run(args: Namespace) -> int:
    root = discovery.root_above(Path.cwd().resolve())
    project = config.nearest(root, Cache())
    project = project if project and project.root == root else None
    look = functools.cache(lambda: discovery.look(root))
    # A project that has code to describe, and offers only its own plugin, is no marketplace.
    if not project and not args.plugin and adoption.adopt(root, args.target, lambda: _is_about_code(look(), args)):
        project = config.find(root, Cache())
        if not args.requirement:
            output.say(_NEXT, "bold")
            return 0
    if project and project.marketplace and not (args.plugin or args.requirement):
        output.say("nothing to add: each plugin that a marketplace file lists is covered", "bold")
        return 0
    if args.plugin or (project and project.marketplace):
        project, folder = adoption.one_plugin(root, project, args.plugin)
    else:
        folder = project.plugin.folder if project else look().plugin or new_config.new_folder(root)
    templates, findings = Templates(), look()
    target = _target(root, folder, findings, args.name)
    skill_file = posixpath.join(folder, target.skill, "SKILL.md")

    new: dict[str, str] = {}
    appended = _generated_paths(root, target, templates)
    if project:
        if unlisted := [name for name in args.target if name not in project.plugin.targets]:
            output.notice(f"{shown(project.file)} is kept as it is; add {', '.join(unlisted)} to its `targets`")
        trials = [] if (root / skill_file).exists() else new_sources.read_configured(project)
    else:
        file = root / (config.PYPROJECT if (root / config.PYPROJECT).is_file() else config.OWN_FILE)
        trials = new_sources.choose(Project(file, Plugin(folder)), findings)
        init_report.show(root, folder, findings, trials)
        settings = new_config.settings(root, folder, args.target) | adoption.single_settings(root, folder)
        appended[file.name] = new_config.render(file, settings, trials, templates)
        if target.stored is None and (servers := _servers(trials)):
            new[f"{folder}/.mcp.json"] = json_text({"mcpServers": servers})
    configured = trials if project else [trial for trial in trials if trial.result]
    if configured or "skill" in args.requirement:
        about = str(target.main.values.get("description") or "") if target.stored else findings.description or ""
        name = posixpath.basename(target.skill) or target.name
        new[skill_file] = new_skill.render(name, about, findings, configured, templates)
    if not target.is_offered:
        new[marketplaces.CLAUDE] = _marketplace(root, target)
    manifest_text = target.main.text
    for kind in args.requirement:
        requirement, parts = scaffold.requirement(kind, target.name, templates)
        if kind == "skill":
            requirement["path"] = f"./{target.skill}"
        manifest_text = _requiring(Document(target.main.file, manifest_text), requirement)
        new |= {f"{folder}/{path}": content for path, content in parts.items()}

    edits = _edits(root, target, manifest_text, new, appended)
    files.apply(root, edits)
    for edit in edits:
        output.say(f"{'added to' if edit.before else 'wrote'} {shown(root / edit.path)}")
    if target.stored is None and skill_file not in new:
        (root / skill_file).parent.mkdir(parents=True, exist_ok=True)
        cause = "no source could be read" if trials else "no program, MCP server or Python library was found"
        remedy = f"add a source to the config and run init again, or write {shown(root / skill_file)}"
        output.notice(f"the plugin is empty, because {cause}; {remedy}")
    elif project and not project.plugin.sources and not edits:
        output.notice(f"{shown(project.file)} has no source, and init leaves a config alone; add or uncomment one")
    output.say(_NEXT if edits else "nothing to add", "bold")
    return 0


def _is_about_code(findings: Findings, args: Namespace) -> bool:
    own_servers = [server for server in findings.servers if not new_sources.is_fetched(server)]
    return bool(args.requirement or own_servers or any(one.programs or one.libraries for one in findings.packages))


def _target(root: Path, folder: str, findings: Findings, name: str | None) -> _Target:
    documents = Documents(trees.working(root))
    in_tree = documents.tree.relative((root / folder).resolve())
    if scan.manifests(documents.tree, in_tree):
        scanned = scan.scan(documents, scan.Location(in_tree), Cache())
        stored = files.read_bytes(scanned.bundle.folder / scanned.bundle.manifest_path)
        main, references = documents.parse(scanned.holder.file, stored), skills.references_folder(scanned.bundle)
    else:
        stored, main = None, Document(root / folder / "plugin.json", json_text(_manifest(findings, name)))
        references = f"skills/{main.values['name']}/references"
    schema.validate(main.values, "manifest", main.file)
    is_offered = bool(marketplaces.offering(documents, in_tree, main.values["name"]))
    return _Target(folder, main, stored, references, is_offered)


def _edits(
    root: Path, target: _Target, manifest_text: str, new: dict[str, str], appended: dict[str, str]
) -> list[files.Edit]:
    """Returns the edits that create each file which is not there, and that add to the others."""
    edits = []
    if manifest_text != target.main.text or target.stored is None:
        own = posixpath.normpath(f"{target.folder}/plugin.json")
        if target.stored and target.main.file.resolve() == (root / own).resolve():
            edits.append(files.Edit(own, target.stored, manifest_text.encode()))
        else:
            # Claude's strict validation refuses `extensions`, so beside its manifest the requirements get their own.
            new = new | {own: manifest_text}
    edits += [
        files.Edit(posixpath.normpath(path), None, content.encode(), content.startswith("#!"))
        for path, content in new.items()
        if not os.path.lexists(root / path)
    ]
    return edits + [_appended(root, path, content) for path, content in appended.items()]


def _servers(trials: Sequence[Trial]) -> Json:
    """Returns the entries of .mcp.json that start the servers which a new plugin describes."""
    commands = {
        trial.source.name: trial.run or [trial.source.name]
        for trial in trials
        if trial.result and trial.source.kind == "mcp"
    }
    return {name: {"command": command[0], "args": list(command[1:])} for name, command in commands.items()}


def _requiring(main: Document, requirement: Json) -> str:
    """The manifest's text with the requirement added, unless it has one of that id."""
    listed = requirements.declared(main.values)
    if any(other["id"] == requirement["id"] for other in listed):
        return main.text
    place = ["extensions", requirements.NAMESPACE]
    if requirements.NAMESPACE not in main.values.get("extensions", {}):
        return jsonedit.put(main.text, place, {"contractVersion": "1.0.0", "requires": [requirement]})
    return jsonedit.put(main.text, [*place, "requires", len(listed)], requirement)


def _manifest(project: Findings, name: str | None) -> Json:
    plain = unicodedata.normalize("NFKD", project.name).encode("ascii", "ignore").decode()
    name = name or re.sub(r"[^a-z0-9]+", "-", plain.lower())[:64].strip("-") or "project"
    return {
        "name": name,
        "version": manifest.FIRST_VERSION,
        "description": project.description or f"How to work with {name}.",
        "author": {"name": project.author or f"The {name} maintainers"},
    }


def _marketplace(root: Path, target: _Target) -> str:
    name, folder, values = target.name, target.folder, target.main.values
    about = " ".join(str(values.get("description") or name).split())
    entry = {"name": name, "source": "./" if folder == "." else f"./{folder}"}
    if (root / marketplaces.CLAUDE).exists():
        output.notice(
            f'{shown(root / marketplaces.CLAUDE)} does not list the plugin; add {json.dumps(entry)} to "plugins"'
        )
    author = values.get("author")
    owner = (author.get("name") if isinstance(author, dict) else author) or f"The {name} maintainers"
    return json_text({"name": name, "description": about, "owner": {"name": owner}, "plugins": [entry]})


def _generated_paths(root: Path, target: _Target, templates: Templates) -> dict[str, str]:
    """Returns the lines for each file at the top that should list the generated files.

    A plugin's own folder gets its .gitattributes from gen.
    """
    is_plugin = target.folder == "."
    uses_prettier = any(root.glob(".prettier*")) or any(root.glob("prettier.config.*"))
    uses_prettier |= any(
        b"prettier" in (files.current(root / f) or b"") for f in ("package.json", ".pre-commit-config.yaml")
    )
    wanted = {".gitattributes": is_plugin, ".prettierignore": uses_prettier}
    values = {"folder": target.folder, "references": target.references}
    paths = targets.generated_paths(not is_plugin)
    return {
        file: templates.render("generated-paths.j2", file=file, target_paths=paths, **values)
        for file in wanted
        if wanted[file] and b"plugin-gen" not in (files.current(root / file) or b"")
    }


def _appended(root: Path, path: str, text: str) -> files.Edit:
    before = files.current(root / path)
    gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
    added = (gap + text).replace("\n", "\r\n" if b"\r\n" in (before or b"") else "\n")
    return files.Edit(path, before, (before or b"") + added.encode())
