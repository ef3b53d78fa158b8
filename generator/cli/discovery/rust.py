"""Finds the programs of a Rust crate, and of the members of its workspace."""

import re
from pathlib import PurePosixPath

from generator.cli.discovery import model
from generator.cli.discovery.model import Launcher, Listing, Package, Program, inside
from generator.core.values import table_at

_MANIFEST = "Cargo.toml"


def members(listing: Listing) -> list[str]:
    workspace = table_at(listing.document(_MANIFEST), "workspace")
    return listing.members(_MANIFEST, workspace.get("members"), workspace.get("exclude"))


def package(listing: Listing, folder: str) -> Package:
    manifest = listing.document(folder, _MANIFEST)
    own, shared = table_at(manifest, "package"), table_at(listing.document(_MANIFEST), "workspace", "package")
    if not (name := model.stated("name", own)):
        return Package(folder)
    programs = []
    for program in _binaries(listing, folder, name, manifest.get("bin")):
        command = ["cargo", "run", "--quiet", *([] if folder == "." else ["--package", name]), "--bin", program, "--"]
        places = [f"target/{profile}/{program}" for profile in ("debug", "release")]
        built = [Launcher([f"./{path}"]) for path in places if listing.has(path)]
        is_public = folder == "." and program == name
        programs.append(Program(program, [Launcher(command, model.COMPILING), *built], public=is_public))
    return Package(
        folder,
        name,
        model.stated("description", own, shared),
        model.author(own) or model.author(shared),
        programs,
        uses_mcp="rmcp" in table_at(manifest, "dependencies"),
        homepage=model.stated("homepage", own, shared) or model.stated("repository", own, shared),
        install=f"cargo install --path {folder}" if programs else None,
    )


def _binaries(listing: Listing, folder: str, name: str, declared: object) -> list[str]:
    """Returns the names in `[[bin]]`, and those that cargo gives to the files which no such table claims."""
    prefix = re.escape(f"{folder}/".removeprefix("./"))
    names = {inside(folder, "src/main.rs"): name} if listing.has(folder, "src/main.rs") else {}
    for file in listing.matching(rf"{prefix}src/bin/[^/]+(\.rs|/main\.rs)"):
        names[file] = PurePosixPath(file.removesuffix("/main.rs")).name.removesuffix(".rs")
    for table in map(table_at, declared if isinstance(declared, list) else ()):
        if program := model.stated("name", table):
            names[inside(folder, model.stated("path", table) or program)] = program
    return sorted(set(names.values()))
