"""Finds the folders from which a package would be imported, without importing it."""

from collections.abc import Iterator
from pathlib import Path

from generator.config import ApiSource
from generator.core.errors import InputError, shown
from generator.sources import interpreter
from generator.sources.api.folders import File, Folder
from generator.sources.dependencies import Dependency
from generator.sources.workspace import Workspace


def find(source: ApiSource, workspace: Workspace) -> tuple[list[Folder], dict[str, list[File]]]:
    """The import path, and each module's files: its stub first, if it has one."""
    if not all(part.isidentifier() for part in source.name.split(".")):
        remedy = "name the table after the package as it is imported, or give it a `command`"
        raise InputError(workspace.message(f'"{source.name}" is not the name of a Python package; {remedy}'))
    top, dot, rest = source.name.partition(".")
    for roots in _places(source, workspace):
        for folder in (source.name, f"{top}-stubs{dot}{rest}"):
            # As in Python, a regular package hides the others, and the portions of a namespace package add up.
            regular = next(([root] for root in roots if root.own_files(folder)), None)
            files: dict[str, list[File]] = {}
            for root in reversed(regular or roots):
                files |= _modules(root, folder, source.name)
            if files:
                return regular or roots, dict(sorted(files.items()))
    searched = (
        f'"{source.path}"' if source.path else f"src/, the project's root or the packages of {shown(workspace.python)}"
    )
    remedy = "set `path` to the folder that holds it (a compiled module needs a .pyi stub)"
    raise InputError(workspace.message(f'no Python package or module "{source.name}" is in {searched}; {remedy}'))


def _modules(root: Folder, folder: str, package: str) -> dict[str, list[File]]:
    own = root.own_files(folder)
    if own and Path(own[0].path).stem != "__init__":
        return {package: own}
    stems: dict[str, list[File]] = {}
    for name, file in root.files_under(folder).items():
        stem = name.rpartition(".")[0]
        if all(part.isidentifier() for part in stem.split("/")):
            stems.setdefault(stem, []).insert(0, file)
    return {
        f"{package}/{stem}".removesuffix("/__init__").replace("/", "."): files
        for stem, files in stems.items()
        if f"{stem}/__init__" not in stems
    }


def _places(source: ApiSource, workspace: Workspace) -> Iterator[list[Folder]]:
    root = workspace.real_root
    if source.path is not None:
        path, in_project = root / source.path, not Path(source.path).is_absolute()
        yield [Folder(path, workspace, in_project)]
        if path.name.removesuffix(".py") == source.name:  # the package itself, not the folder that holds it
            yield [Folder(path.parent, workspace, in_project)]
        return
    yield [Folder(path, workspace, in_project=True) for path in (root / "src", root)]
    python = workspace.python
    sites = interpreter.site_packages(python)
    settings = python.parent.parent / "pyvenv.cfg"
    for file in (python, settings):
        workspace.depend(Dependency("stamp", str(file)))
    if not settings.is_file() or b"include-system-site-packages = true" in settings.read_bytes():
        sites += interpreter.site_packages(python.resolve())
    for site in sites:
        workspace.depend(Dependency("installed", str(site)))
    places = dict.fromkeys(sites, False) | dict(_editable(sites, workspace.tree.top))
    yield [Folder(path, workspace, in_project) for path, in_project in places.items()]


def _editable(sites: list[Path], top: Path) -> Iterator[tuple[Path, bool]]:
    """Yield each folder that the installed packages add to the import path, and whether it is the project's own."""
    import griffe

    installed = [site.resolve() for site in sites]
    try:
        paths = griffe.ModuleFinder(sites).search_paths if sites else []
    except (LookupError, OSError, StopIteration, SyntaxError):
        paths = []  # another package's editable install, in a form that griffe cannot read
    for path in paths:
        if path not in installed:
            yield path, path.is_relative_to(top) and not any(path.is_relative_to(site) for site in installed)
