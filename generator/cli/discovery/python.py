"""Finds the programs and libraries of a Python project, and of the members of its uv workspace."""

import ast
import configparser
import contextlib
import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from generator.cli.discovery import model
from generator.cli.discovery.model import Launcher, Listing, Package, Program, inside
from generator.config import PYPROJECT, ApiSource, Plugin, Project
from generator.core.errors import Message
from generator.core.values import Json, table_at
from generator.sources import interpreter

MANIFESTS = (PYPROJECT, "setup.py", "setup.cfg")
_ENTRY_POINT = r"""(?m)(?:^|["'])\s*(\w[\w.-]*)["']?\s*=\s*["']?([\w.]+:[\w.]+)"""
_IMPORTS_MCP = r"(?m)^\s*(?:from|import) (?:mcp|fastmcp)\b"
# Beside a program, a larger subpackage holds its back ends, such as one module for each web site.
_MAX_PUBLIC_MODULES = 100
_NEVER_PUBLIC = ("test", "tests", "vendor", "vendored", "migrations")


def members(listing: Listing) -> list[str]:
    workspace = table_at(listing.document(PYPROJECT), "tool", "uv", "workspace")
    return listing.members(PYPROJECT, workspace.get("members"), workspace.get("exclude"))


def package(listing: Listing, folder: str) -> Package:
    pyproject, setup = listing.document(folder, PYPROJECT), configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        setup.read_string(listing.text(folder, "setup.cfg"))
    setup_code = listing.text(folder, "setup.py")
    project, poetry = table_at(pyproject, "project"), table_at(pyproject, "tool", "poetry")
    tables = [project, poetry, dict(setup["metadata"]) if "metadata" in setup else {}, _setup_arguments(setup_code)]
    name = model.stated("name", *tables)
    modules = _top_modules(listing, folder, name or (listing.root / folder).name)

    declared = setup.get("options.entry_points", "console_scripts", fallback="")
    declared += "".join(re.findall(r"(?s)console_scripts.*?\]", setup_code))
    scripts = table_at(project, "scripts") | table_at(poetry, "scripts") | dict(re.findall(_ENTRY_POINT, declared))
    targets = {key: re.search(r"[\w.]+:[\w.]+", str(value).replace(" ", "")) for key, value in scripts.items()}
    entry_points = model.distinct({key: match[0] for key, match in targets.items() if match}, name)
    programs = [_console_script(listing, folder, *entry_point) for entry_point in entry_points]
    programs = programs or list(_undeclared_programs(listing, folder, modules))
    sites = list(_django_sites(listing)) if folder == "." else []

    is_packaged = "build-system" in pyproject or bool(setup_code)
    is_application = table_at(pyproject, "tool", "uv").get("package") is False or poetry.get("package-mode") is False
    is_application |= bool(sites) and not is_packaged
    libraries, notices = [], []
    for module, parent in modules.items():
        if is_application or not _is_library(listing, parent, module, bool(programs)):
            cause = "seems to hold an application's internals, so it gets no `api` table; add one if people import it"
            if not (programs and listing.has(parent, f"{module}.py")):  # a program of one file needs no explanation
                notices.append(Message(listing.root / parent / module, cause))
        else:
            libraries.append(_library(listing, parent, module, programs))
    requirements = "".join(listing.text(folder, file) for file in (*MANIFESTS, "requirements.txt"))
    urls = {key.lower(): url for key, url in table_at(project, "urls").items()}
    return Package(
        folder,
        name,
        model.stated("description", *tables),
        model.author(*tables),
        [*programs, *sites],
        libraries,
        uses_mcp=re.search(r"""(?m)(?:^\s*|["'])(?:fast)?mcp\s*(?:$|["'\[<>=~])""", requirements) is not None,
        install=f"pip install {model.dotted(folder)}" if name and not is_application else None,
        homepage=model.stated("homepage", urls, poetry)
        or model.stated("repository", urls)
        or model.stated("url", *tables),
        notices=notices,
    )


def _parsed(code: str) -> ast.Module:
    """Returns the syntax tree, which is empty for code that this Python cannot parse."""
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError, ValueError, RecursionError):
        return ast.parse(code)
    return ast.Module([], [])


def _setup_arguments(code: str) -> Json:
    """Returns the arguments of setup() that are literals, or names for literals. The file is never run."""
    nodes = list(ast.walk(_parsed(code)))
    constants = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    arguments = {}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        # Some collect the arguments with dict() first.
        if ast.unparse(call.func).rpartition(".")[2] in ("setup", "dict"):
            for keyword in call.keywords:
                value = constants.get(ast.unparse(keyword.value), keyword.value)
                if keyword.arg and isinstance(value, ast.Constant):
                    arguments[keyword.arg] = value.value
    return arguments


def _top_modules(listing: Listing, folder: str, project: str) -> dict[str, str]:
    """Returns the project's top packages or its one module, each with the folder that it is imported from."""
    own = re.sub(r"[-.]", "_", project).lower()
    for parent in (inside(folder, name) for name in ("src", ".", "lib", "python")):
        prefix = re.escape(f"{parent}/".removeprefix("./"))
        names = [path.split("/")[-2] for path in listing.matching(rf"{prefix}\w+/__init__\.py")]
        names += [own] if listing.has(parent, f"{own}.py") else []
        names = [name for name in names if name.isidentifier() and not re.fullmatch(model.DEVELOPMENT, name)]
        # The distribution acme-core may be acme.core, in a namespace package.
        if not names and listing.has(parent, *own.split("_"), "__init__.py"):
            names = [own.replace("_", ".")]
        if names:
            return dict.fromkeys([own] if own in names and parent == folder else names, parent)
    return {}


def _console_script(listing: Listing, folder: str, name: str, target: str) -> Program:
    python = interpreter.find(Project(listing.root / PYPROJECT), Plugin())
    if any((python.parent / file).is_file() for file in (name, f"{name}.exe")):
        return Program(name, [Launcher([name])], target)
    # It is not installed, so this does what its script would do.
    module, _, function = target.partition(":")
    path = inside(folder, "src") if (listing.root / folder / "src").is_dir() else folder
    code = f"import sys; sys.path.insert(0, {path!r}); sys.argv[0] = {name!r}; "
    code += f"from {module} import {function.partition('.')[0]}; sys.exit({function}())"
    return Program(name, [Launcher(["python", "-c", code])], target)


def _undeclared_programs(listing: Listing, folder: str, modules: dict[str, str]) -> Iterator[Program]:
    """Yields the packages that `python -m` runs, and an MCP server that is a single file."""
    for module, parent in modules.items():
        if listing.has(parent, *module.split("."), "__main__.py"):
            yield Program(module, [Launcher(["python", "-m", module])], installable=False)
    for file in (inside(folder, name) for name in ("server.py", "main.py")):
        if re.search(_IMPORTS_MCP, code := listing.text(file)) and "__main__" in code:
            name = re.sub(r"[^\w.-]+", "-", (listing.root / folder).name)
            yield Program(name, [Launcher(["python", file])], installable=False)
            return


def _django_sites(listing: Listing) -> Iterator[Program]:
    for file in sorted(listing.matching(r"([^/]+/)?manage\.py"), key=len):
        if "django" in listing.text(file) and not model.is_for_development(posixpath.dirname(file)):
            yield Program("manage.py", [Launcher(["python", file])], installable=False)
            return


def _is_library(listing: Listing, parent: str, module: str, has_programs: bool) -> bool:
    """Beside a program, a package counts as a library only if its top offers something to import."""
    path = inside(parent, *module.split("."))
    if module == "app" or (listing.has(path, "wsgi.py") and listing.has(path, "urls.py")):
        return False
    if not has_programs:
        return True
    offered: set[str] = set()
    for node in _parsed(listing.text(path, "__init__.py")).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            offered.add(node.name)
        elif isinstance(node, ast.ImportFrom) and (node.level or f"{node.module}.".startswith(f"{module}.")):
            offered.update(alias.asname or alias.name for alias in node.names)
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            offered = set(re.findall(r"'(\w+)'", ast.unparse(node.value))) or offered
            break
    return any(not re.fullmatch(r"(?i)_.*|main|cli|app|run|serve|server|mcp|.*version.*", name) for name in offered)


def _library(listing: Listing, parent: str, module: str, programs: Sequence[Program]) -> ApiSource:
    folder = Path(listing.root, parent, *module.split("."))
    internal = {f"{module}.{name}" for name in _NEVER_PUBLIC if (folder / name).is_dir()}
    entry_modules = (str(program.parser).partition(":")[0] for program in programs)
    internal |= {name for name in entry_modules if re.fullmatch(rf"{module}\.(cli|cmdline|console)", name)}
    if programs:
        internal |= {f"{module}.cli"} if (folder / "cli").is_dir() or (folder / "cli.py").is_file() else set()
        inner = (path for path in folder.glob("*/") if len(list(path.glob("*.py"))) > _MAX_PUBLIC_MODULES)
        internal |= {f"{module}.{path.name}" for path in inner}
    return ApiSource(module, path=None if parent in ("src", ".") else parent, exclude=sorted(internal))
