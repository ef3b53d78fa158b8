"""Looks at a project for `init`: what it is called, what it offers, and whether it has a plugin already."""

import configparser
import contextlib
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from generator.bundle import manifest, marketplaces
from generator.config import OWN_FILE, PYPROJECT, ApiSource, CliSource, Execution, McpSource, ScriptSource, Source
from generator.core.values import Json, table_at
from generator.system.files import current, read_json, read_text, read_toml
from generator.system.git import open_repo

_SIGNS = (OWN_FILE, PYPROJECT, "setup.py", "setup.cfg", "package.json", ".claude-plugin", ".git")
_NOT_LIBRARIES = r"_.*|tests?|testing|docs?|examples?|benchmarks?|scripts|tools|build"
_ENTRY_POINT = r"""(?m)(?:^|["'])\s*(\w[\w.-]*)["']?\s*=\s*["']?([\w.]+:[\w.]+)"""


class Findings(NamedTuple):
    name: str
    description: str | None
    author: str | None
    plugin: str | None
    """The folder of a plugin that is already there."""
    sources: list[Source]


def root_above(start: Path) -> Path:
    """The nearest folder that looks like a project's top, else `start`."""
    repo = open_repo(start)
    folders = [start, *(parent for parent in start.parents if repo and parent.is_relative_to(repo.top))]
    return next((folder for folder in folders if any((folder / sign).exists() for sign in _SIGNS)), start)


def look(root: Path) -> Findings:
    pyproject = read_toml(root / PYPROJECT) if (root / PYPROJECT).is_file() else {}
    package = read_json(root / "package.json") if (root / "package.json").is_file() else {}
    setup = configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        setup.read_string(_text(root / "setup.cfg"))
    tables = [table_at(pyproject, "project"), table_at(pyproject, "tool", "poetry"), package]
    tables.append(dict(setup["metadata"]) if "metadata" in setup else {})

    def stated(*keys: str) -> Any:
        return next((table[key] for table in tables for key in keys if table.get(key)), None)

    name = str(stated("name") or root.name).rpartition("/")[2]
    scripts = table_at(tables[0], "scripts") | table_at(tables[1], "scripts")
    declared = setup.get("options.entry_points", "console_scripts", fallback="")
    declared += "".join(re.findall(r"(?s)console_scripts.*?\]", _text(root / "setup.py")))
    scripts |= dict(re.findall(_ENTRY_POINT, declared))
    plugin = _plugin(root)
    sources: list[Source] = [
        *_programs(scripts, name),
        *_libraries(root, name),
        *_node_programs(root, package.get("bin"), name),
    ]
    sources += _servers(root, plugin) if plugin else []
    return Findings(name, stated("description"), _author(stated("authors", "author"), root), plugin, sources)


def _text(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


def _author(stated: Any, root: Path) -> str | None:
    first = stated[0] if isinstance(stated, list) else stated
    if name := (first.get("name") if isinstance(first, dict) else first):
        return str(name).partition(" <")[0]
    repo = open_repo(root)
    return repo.setting("user.name") if repo else None


def _plugin(root: Path) -> str | None:
    listed = manifest.stored(current(root / marketplaces.CLAUDE)).get("plugins", [])
    named = [entry["source"] for entry in listed if isinstance(entry, dict) and isinstance(entry.get("source"), str)]
    nearby = [
        path.relative_to(root).as_posix() for pattern in ("*/", "plugins/*/") for path in sorted(root.glob(pattern))
    ]
    for folder in ("plugin", ".", *named):
        if any("name" in manifest.stored(current(root / folder / place)) for place in manifest.PREFERRED):
            return posixpath.normpath(folder)
    return next((folder for folder in nearby if (root / folder / manifest.CLAUDE).is_file()), None)


def _programs(scripts: Json, project: str) -> Iterator[Source]:
    seen = set()
    for name in sorted(scripts, key=lambda name: (name != project, len(name), name)):
        target = re.match(r"[\w.]+:[\w.]+", str(scripts[name]).replace(" ", ""))
        if target and target[0] not in seen:  # a second name for one program would only repeat its verbs
            seen.add(target[0])
            yield CliSource(name, parser=target[0])


def _libraries(root: Path, project: str) -> Iterator[Source]:
    own = re.sub(r"[-.]", "_", project).lower()
    for folder in ("src", ".", "lib", "python"):
        names = [path.parent.name for path in sorted((root / folder).glob("*/__init__.py"))]
        names += [own] if (root / folder / f"{own}.py").is_file() and own not in names else []
        if names := [name for name in names if name.isidentifier() and not re.fullmatch(_NOT_LIBRARIES, name)]:
            for name in names:
                tests = [f"{name}.{inner}" for inner in ("test", "tests") if (root / folder / name / inner).is_dir()]
                yield ApiSource(name, path=None if folder in ("src", ".") else folder, exclude=tests)
            return


def _node_programs(root: Path, programs: Any, project: str) -> Iterator[Source]:
    for name, path in ({project: programs} if isinstance(programs, str) else table_at(programs)).items():
        first = (current(root / path) or b"").partition(b"\n")[0]
        runner = [] if first.startswith(b"#!") and b"node" not in first else ["node"]
        yield ScriptSource(name, command=[*runner, f"./{posixpath.normpath(path)}", "--help"])


def _servers(root: Path, plugin: str) -> Iterator[Source]:
    folder = root / plugin
    servers: Json = {}
    for place in (".mcp.json", "mcp.json", *manifest.PREFERRED):
        document = manifest.stored(current(folder / place))
        if isinstance(document.get("mcpServers"), str):
            document, place = manifest.stored(current(folder / document["mcpServers"])), ".mcp.json"
        servers |= table_at(document.get("mcpServers", document if place == ".mcp.json" else None))

    def local(word: object) -> str:
        return re.sub(r"\$\{\w*PLUGIN_ROOT\}", plugin, str(word))

    for name, server in servers.items():
        if "command" in table_at(server) and "runtime/serve.py" not in str(server):
            command = [local(word) for word in (server["command"], *server.get("args", ()))]
            yield McpSource(name, Execution(env={k: local(v) for k, v in table_at(server, "env").items()}), command)
        elif "url" in table_at(server):
            yield McpSource(name, url=server["url"])
