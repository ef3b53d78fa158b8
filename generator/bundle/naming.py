"""Where the repository is the plugin: its own parts, and the files that they name or import."""

import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from generator.contract.model import CONTRACT
from generator.core.documents import MAX_BYTES, relative
from generator.core.marks import mark
from generator.system.cache import Trace

# Where harnesses look.
_PARTS = {
    *("plugin.json", "gemini-extension.json", ".claude-plugin", ".codex-plugin", ".plugin", "com.github.copilot"),
    *(".mcp.json", "mcp.json", ".lsp.json", ".app.json", "settings.json", CONTRACT),
    *("skills", "commands", "agents", "hooks", "handlers", "bin", "output-styles", "monitors", "themes"),
}
# The repository may have files of its own in these.
_GENERATED_IN = ("runtime/", "contract.d/", ".gemini-plugin/", ".opencode-plugin/")
_ROOT = r"\$\{?(?:\w*PLUGIN_ROOT|extensionPath)\}?(?:\\?\")?/"
_PROSE = (".md", ".mdx", ".rst", ".txt", ".html", ".json", ".map", ".toml", ".yaml", ".yml")
_MODULE_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", ".json", "/index.js", "/index.ts", ".rb")


def is_part(path: str) -> bool:
    return path.partition("/")[0] in _PARTS


def own_parts(folder: Path, paths: Collection[str], trace: Trace) -> list[str]:
    def text(path: str) -> str:
        trace.file(file := folder / path)
        data = file.read_bytes() if file.is_file() and file.stat().st_size <= MAX_BYTES else b""
        return "" if b"\0" in data else data.decode(errors="replace")

    parts = {p for p in paths if is_part(p) or (p.startswith(_GENERATED_IN) and mark(p) in text(p))}
    pending = list(parts)
    while pending:
        path = pending.pop()
        named = set() if mark(path) in (content := text(path)) else set(_named(content, path))
        if (folder / path).is_symlink():
            named.add(relative((folder / path).resolve(), folder) + "/")
        for name in named:
            found = {name} if name in paths else set()
            if name.endswith("/"):
                inside = (p for p in paths if p.startswith(name)) if (folder / name).is_dir() else ()
                found = {p for p in (name[:-1], *inside) if p in paths}
            pending += found - parts
            parts |= found
    return sorted(parts)


def _named(text: str, path: str) -> Iterator[str]:
    """Paths that a file may be naming. One that ends in a slash may stand for a whole folder."""
    for found in re.finditer(rf"{_ROOT}([^\"'`\\\n]{{1,300}})", text):
        # Where the path ends depends on quoting, so try each word's end.
        for end in re.finditer(r"[.,;:)]*(?: |$)", found[1]):
            yield posixpath.normpath(found[1][: end.start()]) + "/"
    here = posixpath.dirname(path)
    if not path.endswith(_PROSE):
        names = _in_code(text, path)
    elif is_part(path):  # a page that a part links to would name the whole repository
        names = {*re.findall(r"\]\(<?([^)#>\n]{1,300})", text), *_with_slashes(text)}
        for value in re.findall(r'"([^"\\\n]+)"', text) if path.endswith(".json") else ():
            yield posixpath.normpath(value) + ("/" if value.startswith("./") else "")
    else:
        return
    for name in names:
        for start in ("", here):
            yield posixpath.normpath(posixpath.join(start, name.lstrip("/")))


def _with_slashes(text: str) -> set[str]:
    return {word.rstrip(".") for word in re.findall(r"[\w.@+/-]+", text) if "/" in word}


def _in_code(text: str, path: str) -> set[str]:
    # join(here, "lib", "a.js") and here / "lib" / "a.py" spell lib/a.js and lib/a.py.
    joined = re.sub(r"""["'] ?[,/] ?["']""", "/", text)
    words = _with_slashes(text) | _with_slashes(joined)
    names = {word + ending for word in words for ending in (_MODULE_ENDINGS if word[:1] == "." else [""])}
    names |= {word.partition("/")[2] for word in words}  # after a variable, as in $HERE/lib.sh
    names |= {f"{posixpath.dirname(path)}/{name}" for name in re.findall(r"""["']([\w-]+\.\w+)["']""", text)}
    if path.endswith(".py") or "python" in text.partition("\n")[0]:
        names |= set(_python_imports(text, path))
    return names


def _python_imports(text: str, path: str) -> Iterator[str]:
    statement = r"(?m)^[ \t]*(?:from (\.*)([\w.]*) )?import (\([^)]{0,5000}|.*)"
    for dots, origin, imported in re.findall(statement, text):
        # An absolute import may start from any folder above the file.
        starts = ["../" * (len(dots) - 1)] if dots else ["src/", *("../" * up for up in range(path.count("/") + 1))]
        for name in ("", *re.findall(r"[\w.]+", imported)):
            words = [word for word in f"{origin}.{name}".split(".") if word]
            for module in ("/".join(words[: count + 1]) for count in range(len(words))):
                yield from (f"{start}{module}{ending}" for start in starts for ending in (".py", "/__init__.py"))
