"""Finds the folders from which a package would be imported, without importing it."""

from collections.abc import Iterator
from pathlib import Path

from generator.config import Config, Source
from generator.core.errors import InputError, shown
from generator.sources import interpreter
from generator.system.cache import Trace

_OWN = ("/__init__.pyi", "/__init__.py", ".pyi", ".py")


def find(source: Source, config: Config, trace: Trace) -> tuple[list[Path], dict[str, list[str]]]:
    """The import path, and each module's files: its stub first, if it has one."""
    where = f"{shown(config.file)}: {source.label}"
    if not all(part.isidentifier() for part in source.name.split(".")):
        remedy = "name the table after the package as it is imported, or give it a `command`"
        raise InputError(f'{where}: "{source.name}" is not the name of a Python package; {remedy}')
    top, dot, rest = source.name.partition(".")
    for roots in _places(source, config, trace):
        for folder in (source.name, f"{top}-stubs{dot}{rest}"):
            # As in Python, a regular package hides the others, and the portions of a namespace package add up.
            regular = next(([root] for root in roots if own_files(root, folder, trace)), None)
            files: dict[str, list[str]] = {}
            for root in reversed(regular or roots):
                files |= _modules(root, folder, source.name, trace)
            if files:
                return regular or roots, dict(sorted(files.items()))
    searched = (
        f'"{source.path}"'
        if source.path
        else f"src/, the project's root or the packages of {shown(interpreter.find(config))}"
    )
    remedy = "set `path` to the folder that holds it (a compiled module needs a .pyi stub)"
    raise InputError(f'{where}: no Python package or module "{source.name}" is in {searched}; {remedy}')


def own_files(root: Path, module: str, trace: Trace) -> list[str]:
    """A module's stub and source, or those of a package's `__init__`."""
    paths = [f"{root}/{module.replace('.', '/')}{ending}" for ending in _OWN]
    for path in paths:
        trace.file(path)
    present = [path for path in paths if Path(path).is_file()]
    return [path for path in present if path in paths[:2]] or present


def _modules(root: Path, folder: str, package: str, trace: Trace) -> dict[str, list[str]]:
    own = own_files(root, folder, trace)
    if own and Path(own[0]).stem != "__init__":
        return {package: own}
    base = f"{root}/{folder.replace('.', '/')}"
    stems: dict[str, list[str]] = {}
    for name in trace.glob(base, "**/*.py*"):
        stem, _, ending = name.rpartition(".")
        if ending in ("py", "pyi") and all(part.isidentifier() for part in stem.split("/")):
            stems.setdefault(stem, []).insert(0, f"{base}/{name}")
    return {
        f"{package}/{stem}".removesuffix("/__init__").replace("/", "."): paths
        for stem, paths in stems.items()
        if f"{stem}/__init__" not in stems
    }


def _places(source: Source, config: Config, trace: Trace) -> Iterator[list[Path]]:
    if source.path is not None:
        yield [path := config.root / source.path]
        if path.name.removesuffix(".py") == source.name:  # the package itself, not the folder that holds it
            yield [path.parent]
        return
    yield [config.root / "src", config.root]
    python = interpreter.find(config)
    sites = interpreter.site_packages(python)
    settings = python.parent.parent / "pyvenv.cfg"
    trace.file(python)
    trace.file(settings)
    if not settings.is_file() or b"include-system-site-packages = true" in settings.read_bytes():
        sites += interpreter.site_packages(python.resolve())
    for site in sites:
        trace.listing(site)
        for pattern in ("*.pth", "*editable*.py"):
            trace.glob(site, pattern)
    yield list(dict.fromkeys([*sites, *_editable(sites, config)]))


def _editable(sites: list[Path], config: Config) -> Iterator[Path]:
    import griffe

    installed = [site.resolve() for site in sites]
    home = config.home.resolve()
    try:
        paths = griffe.ModuleFinder(sites).search_paths if sites else []
    except (LookupError, OSError, StopIteration, SyntaxError):
        paths = []  # another package's editable install, in a form that griffe cannot read
    for path in paths:
        if not any(path.is_relative_to(site) for site in installed):
            # An editable install names the working tree, which may not be the tree being read.
            yield config.root / path.relative_to(home) if path.is_relative_to(home) else path
        elif path not in installed:
            yield path
