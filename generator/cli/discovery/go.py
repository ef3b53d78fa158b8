"""Finds the programs of a Go module, and of the modules in its go.work."""

import posixpath
import re

from generator.cli.discovery import model
from generator.cli.discovery.model import Launcher, Listing, Package, Program, inside

_MANIFEST = "go.mod"


def members(listing: Listing) -> list[str]:
    return listing.members(_MANIFEST, re.findall(r"(?m)^(?:use)?\s+(\./\S+)", listing.text("go.work")))


def package(listing: Listing, folder: str) -> Package:
    manifest = listing.text(folder, _MANIFEST)
    module = re.search(r'(?m)^module\s+"?([^\s"]+)', manifest)
    if not module:
        return Package(folder)
    name = re.sub(r"/v\d+$", "", module[1]).rpartition("/")[2]
    prefix = re.escape(f"{folder}/".removeprefix("./"))
    files = listing.matching(rf"{prefix}(?!internal/)([^/]+/){{0,2}}[^/]+(?<!_test)\.go")
    mains = sorted({inside(posixpath.dirname(file)) for file in files if _is_main(listing, file)})
    programs = []
    for main in mains:
        program = name if main in (folder, inside(folder, "cmd")) else posixpath.basename(main)
        from_source = Launcher(["go", "run", model.dotted(main)], model.COMPILING)
        places = [inside(folder, place, program) for place in ("bin", ".", "build", "dist")]
        built = [Launcher([f"./{path}"]) for path in places if listing.has(path)]
        programs.append(Program(program, [from_source, *built], public=False))
    return Package(
        folder,
        name,
        programs=programs,
        uses_mcp=re.search(r"modelcontextprotocol/|/mcp-go", manifest) is not None,
        install=f"go install {model.dotted(mains[0] if len(mains) == 1 else inside(folder, '...'))}" if mains else None,
    )


def _is_main(listing: Listing, file: str) -> bool:
    if model.is_for_development(posixpath.dirname(file)):
        return False
    code = listing.text(file)
    return bool(re.search(r"(?ms)^package main\b.*^func main\(", code)) and "//go:build ignore" not in code
