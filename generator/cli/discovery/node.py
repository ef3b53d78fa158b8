"""Finds the programs of a Node project, and of the members of its npm, yarn or pnpm workspace."""

import contextlib

import yaml

from generator.cli.discovery import model
from generator.cli.discovery.model import Launcher, Listing, Package, Program, inside
from generator.core.values import table_at

_MANIFEST = "package.json"


def members(listing: Listing) -> list[str]:
    workspaces = listing.document(_MANIFEST).get("workspaces")
    patterns = model.strings(table_at(workspaces).get("packages", workspaces))
    with contextlib.suppress(yaml.YAMLError):
        patterns += model.strings(table_at(yaml.safe_load(listing.text("pnpm-workspace.yaml"))).get("packages"))
    return listing.members(_MANIFEST, patterns, [pattern[1:] for pattern in patterns if pattern.startswith("!")])


def package(listing: Listing, folder: str) -> Package:
    manifest = listing.document(folder, _MANIFEST)
    name, declared = model.stated("name", manifest), manifest.get("bin")
    unscoped = (name or (listing.root / folder).name).rpartition("/")[2]
    files = {unscoped: declared} if isinstance(declared, str) else table_at(declared)
    paths = {key: inside(folder, file) for key, file in files.items() if isinstance(file, str)}
    is_public = folder == "." or not manifest.get("private")
    dependencies = table_at(manifest, "dependencies") | table_at(manifest, "devDependencies")
    return Package(
        folder,
        name,
        model.stated("description", manifest),
        model.author(manifest),
        [Program(key, [_launcher(listing, path)], public=is_public) for key, path in model.distinct(paths, unscoped)],
        uses_mcp=any(key.startswith("@modelcontextprotocol/") or key == "fastmcp" for key in dependencies),
        homepage=model.stated("homepage", manifest),
        install=f"npm install && npm install --global {model.dotted(folder)}" if paths else None,
    )


def _launcher(listing: Listing, path: str) -> Launcher:
    """npm sets the execute bit only as it installs, so a file for Node is given to Node."""
    first_line = listing.text(path).partition("\n")[0]
    is_for_another = first_line.startswith("#!") and "node" not in first_line
    return Launcher([f"./{path}"] if is_for_another else ["node", f"./{path}"])
