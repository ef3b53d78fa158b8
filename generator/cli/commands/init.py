"""`plugin-gen init`."""

import json
import os
import posixpath
import re
import unicodedata
from argparse import Namespace
from pathlib import Path

from generator import config
from generator.bundle import manifest, marketplaces, scan
from generator.bundle.statements import Document, Documents
from generator.cli import discovery, new_config, output
from generator.cli.discovery import Findings
from generator.core import jsonedit, schema
from generator.core.errors import shown
from generator.core.values import Json, json_text
from generator.harnesses import requirements, scaffold, skills, targets
from generator.render.templates import Templates
from generator.system import files
from generator.system import tree as trees
from generator.system.cache import Cache


def run(args: Namespace) -> int:
    root = discovery.root_above(Path.cwd().resolve())
    templates, findings = Templates(), discovery.look(root)
    new: dict[str, str] = {}
    appended: dict[str, str] = {}
    if (project := config.nearest(root, Cache())) and project.root == root:
        if unlisted := [target for target in args.target if target not in project.plugin.targets]:
            output.notice(f"{shown(project.file)} is kept as it is; add {', '.join(unlisted)} to its `targets`")
    else:
        file = root / (config.PYPROJECT if (root / config.PYPROJECT).is_file() else config.OWN_FILE)
        project, appended[file.name] = new_config.draft(file, findings, args.target, templates)
    folder, sources = project.plugin.folder, project.plugin.sources
    documents = Documents(trees.working(root))
    in_tree = documents.tree.relative((root / folder).resolve())
    existing = scan.manifests(documents.tree, in_tree)
    if existing:
        scanned = scan.scan(documents, scan.Location(in_tree), Cache())
        before = files.read_bytes(scanned.bundle.folder / scanned.bundle.manifest_path)
        main, references = documents.parse(scanned.holder.file, before), skills.references_folder(scanned.bundle)
    else:
        before, main = None, Document(root / folder / "plugin.json", json_text(_manifest(findings, args.name)))
        references = f"skills/{main.values['name']}/references"
    schema.validate(main.values, "manifest", main.file)
    name, skill = main.values["name"], posixpath.dirname(references)
    about = " ".join(str(main.values.get("description") or name).split())
    if sources or "skill" in args.requirement:
        values = {"name": name, "skill": posixpath.basename(skill) or name, "about": about[:500], "sources": sources}
        new[posixpath.join(folder, skill, "SKILL.md")] = templates.render("skill.md.j2", **values)
    if not marketplaces.offering(documents, in_tree, name):
        new[marketplaces.CLAUDE] = _marketplace(root, main.values, about, folder)
    text = main.text
    for kind in args.requirement:
        requirement, parts = scaffold.requirement(kind, name, templates)
        text = _requiring(Document(main.file, text), requirement)
        new |= {f"{folder}/{path}": content for path, content in parts.items()}
    for path in _lists_of_generated_files(root, folder == "."):
        values = {"file": path, "folder": folder, "references": references}
        appended[path] = templates.render(
            "generated-paths.j2", target_paths=targets.generated_paths(folder != "."), **values
        )
    # Claude's strict validation refuses `extensions`, so beside its manifest the requirements get one of their own.
    if text != main.text or not existing:
        new[f"{folder}/plugin.json"] = text
    edits = [
        files.Edit(posixpath.normpath(path), None, content.encode(), content.startswith("#!"))
        for path, content in new.items()
        if not os.path.lexists(root / path)
    ]
    edits += [_appended(root, path, content) for path, content in appended.items()]
    if text != main.text and "plugin.json" in existing:
        edits.append(files.Edit(os.path.relpath(main.file, root), before, text.encode()))
    files.apply(root, edits)
    for edit in edits:
        output.say(f"{'added to' if edit.before else 'wrote'} {shown(root / edit.path)}")
    if not existing and not sources:
        (root / folder / skill).mkdir(parents=True, exist_ok=True)
        output.notice(
            f"there is no code to describe yet; write the first skill as {shown(root / folder / skill)}/SKILL.md"
        )
    output.say("Next, run `plugin-gen`, then `plugin-gen install-hook`." if edits else "nothing to add", "bold")
    return 0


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


def _marketplace(root: Path, values: Json, about: str, folder: str) -> str:
    name = values["name"]
    entry = {"name": name, "source": "./" if folder == "." else f"./{folder}"}
    if (root / marketplaces.CLAUDE).exists():
        output.notice(
            f'{shown(root / marketplaces.CLAUDE)} does not list the plugin; add {json.dumps(entry)} to "plugins"'
        )
    author = values.get("author")
    owner = (author.get("name") if isinstance(author, dict) else author) or f"The {name} maintainers"
    return json_text({"name": name, "description": about, "owner": {"name": owner}, "plugins": [entry]})


def _lists_of_generated_files(root: Path, is_plugin: bool) -> list[str]:
    """Files at the top that should list the generated ones. A plugin's own folder gets its .gitattributes from gen."""
    uses_prettier = any(root.glob(".prettier*")) or any(root.glob("prettier.config.*"))
    uses_prettier |= any(
        b"prettier" in (files.current(root / f) or b"") for f in ("package.json", ".pre-commit-config.yaml")
    )
    wanted = {".gitattributes": is_plugin, ".prettierignore": uses_prettier}
    return [path for path in wanted if wanted[path] and b"plugin-gen" not in (files.current(root / path) or b"")]


def _appended(root: Path, path: str, text: str) -> files.Edit:
    before = files.current(root / path)
    gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
    added = (gap + text).replace("\n", "\r\n" if b"\r\n" in (before or b"") else "\n")
    return files.Edit(path, before, (before or b"") + added.encode())
