"""Finds the folders from which a package would be imported, without importing it."""

from collections.abc import Iterator
from pathlib import Path

from generator.config import ApiSource
from generator.core.errors import InputError, shown
from generator.sources import interpreter
from generator.sources.dependencies import Dependency
from generator.sources.workspace import Workspace
from generator.system import disk

_OWN = ("/__init__.pyi", "/__init__.py", ".pyi", ".py")


def find(source: ApiSource, workspace: Workspace) -> tuple[list[Path], dict[str, list[str]]]:
    """The import path, and each module's files: its stub first, if it has one."""
    if not all(part.isidentifier() for part in source.name.split(".")):
        remedy = "name the table after the package as it is imported, or give it a `command`"
        raise InputError(workspace.message(f'"{source.name}" is not the name of a Python package; {remedy}'))
    top, dot, rest = source.name.partition(".")
    for roots in _places(source, workspace):
        for folder in (source.name, f"{top}-stubs{dot}{rest}"):
            # As in Python, a regular package hides the others, and the portions of a namespace package add up.
            regular = next(([root] for root in roots if own_files(root, folder, workspace)), None)
            files: dict[str, list[str]] = {}
            for root in reversed(regular or roots):
                files |= _modules(root, folder, source.name, workspace)
            if files:
                return regular or roots, dict(sorted(files.items()))
    searched = (
        f'"{source.path}"' if source.path else f"src/, the project's root or the packages of {shown(workspace.python)}"
    )
    remedy = "set `path` to the folder that holds it (a compiled module needs a .pyi stub)"
    raise InputError(workspace.message(f'no Python package or module "{source.name}" is in {searched}; {remedy}'))


def own_files(root: Path, module: str, workspace: Workspace) -> list[str]:
    """A module's stub and source, or those of a package's `__init__`."""
    paths = [f"{root}/{module.replace('.', '/')}{ending}" for ending in _OWN]
    for path in paths:
        workspace.depend_on_file(workspace.real(path, only_python=True))
    present = [path for path in paths if Path(path).is_file()]
    return [path for path in present if path in paths[:2]] or present


def _modules(root: Path, folder: str, package: str, workspace: Workspace) -> dict[str, list[str]]:
    own = own_files(root, folder, workspace)
    if own and Path(own[0]).stem != "__init__":
        return {package: own}
    base = f"{root}/{folder.replace('.', '/')}"
    stems: dict[str, list[str]] = {}
    workspace.depend_on_files(workspace.real(base, only_python=True), "**/*.py*")
    for name in disk.expand(base, "**/*.py*"):
        stem, _, ending = name.rpartition(".")
        if ending in ("py", "pyi") and all(part.isidentifier() for part in stem.split("/")):
            stems.setdefault(stem, []).insert(0, f"{base}/{name}")
    return {
        f"{package}/{stem}".removesuffix("/__init__").replace("/", "."): paths
        for stem, paths in stems.items()
        if f"{stem}/__init__" not in stems
    }


def _places(source: ApiSource, workspace: Workspace) -> Iterator[list[Path]]:
    root = workspace.root(only_python=True)
    if source.path is not None:
        yield [path := root / source.path]
        if path.name.removesuffix(".py") == source.name:  # the package itself, not the folder that holds it
            yield [path.parent]
        return
    yield [root / "src", root]
    python = workspace.python
    sites = interpreter.site_packages(python)
    settings = python.parent.parent / "pyvenv.cfg"
    for file in (python, settings):
        workspace.depend(Dependency("stamp", str(file)))
    if not settings.is_file() or b"include-system-site-packages = true" in settings.read_bytes():
        sites += interpreter.site_packages(python.resolve())
    for site in sites:
        workspace.depend(Dependency("installed", str(site)))
    yield list(dict.fromkeys([*sites, *_editable(sites, workspace)]))


def _editable(sites: list[Path], workspace: Workspace) -> Iterator[Path]:
    import griffe

    installed = [site.resolve() for site in sites]
    real, copy = workspace.tree.top, workspace.top(only_python=True)
    try:
        paths = griffe.ModuleFinder(sites).search_paths if sites else []
    except (LookupError, OSError, StopIteration, SyntaxError):
        paths = []  # another package's editable install, in a form that griffe cannot read
    for path in paths:
        if not any(path.is_relative_to(site) for site in installed):
            # An editable install names the user's own files, and we read the checkout's.
            yield copy / path.relative_to(real) if path.is_relative_to(real) else path
        elif path not in installed:
            yield path
