"""Renders templates, ours or the user's."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from generator.core.documents import text_of
from generator.core.errors import InputError, suggestion
from generator.core.resources import TEMPLATES
from generator.core.values import sha256
from generator.system.cache import Cache


class Templates:
    def __init__(self, overrides: Mapping[Path, bytes] = {}, cache: Cache | None = None) -> None:
        """`overrides` holds the user's own templates, which replace ours of the same name."""
        self._overrides, self._cache = overrides, cache or Cache(enabled=False)
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._load),
            bytecode_cache=_CompiledTemplates(cache) if cache else None,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._jinja.filters.update({one.__name__: one for one in (line, code, fence, quoted, attribute_pattern)})
        self._jinja.filters["rendered"] = self._rendered

    def render(self, template: str, /, **values: object) -> str:
        """Returns the text with one final newline and no trailing spaces, which whitespace hooks would remove."""
        try:
            text = self._jinja.get_template(template).render(values)
        except jinja2.TemplateSyntaxError as error:
            cause = f"line {error.lineno}: {error.message}; correct the template"
            raise InputError.at(self._path(error.name or template), cause) from None
        except Exception as error:
            if not self._overrides or isinstance(error, InputError):
                raise
            raise InputError.at(self._path(template), f"{error}; correct the template") from None
        return "\n".join(row.rstrip() for row in text.split("\n")).strip("\n") + "\n"

    def _rendered(self, sections: Sequence[str], template: str, **values: str) -> list[str]:
        """Returns a template's text for each `section`, given as JSON. Those of the last run are not rendered again."""
        key = ["sections", template, values, [(str(path), sha256(data)) for path, data in self._overrides.items()]]
        earlier = self._cache.load(key) or {}
        digests = [sha256(section.encode()) for section in sections]
        texts = {
            digest: earlier.get(digest) or self.render(template, section=json.loads(section), **values)
            for digest, section in zip(digests, sections, strict=True)
        }
        if texts != earlier:
            self._cache.store(key, texts)
        return [texts[digest] for digest in digests]

    def _path(self, name: str) -> Path:
        own = sorted(
            (path for path in self._overrides if path.as_posix().endswith(f"/{name}")), key=lambda p: len(p.parts)
        )
        if own or (TEMPLATES / name).is_file():
            return own[0] if own else TEMPLATES / name
        raise InputError(f'no template is called "{name}"; {suggestion(name, (p.name for p in TEMPLATES.iterdir()))}')

    def _load(self, name: str) -> str:
        path = self._path(name)
        return text_of(self._overrides[path] if path in self._overrides else path.read_bytes(), path)


class _CompiledTemplates(jinja2.BytecodeCache):
    """Compiling a template takes longer than filling it in. Jinja itself checks that the source is the same."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        if stored := self._cache.load(["template", bucket.key]):
            bucket.bytecode_from_string(bytes.fromhex(stored))

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        self._cache.store(["template", bucket.key], bucket.bytecode_to_string().hex())


def line(text: str) -> str:
    """Returns prose on one line, which cannot open a heading, a fence, a table, a list or an HTML block."""
    text = " ".join(_CONTROL.sub("", text).split()).replace("<!--", "<\\!--")
    return "\\" + text if re.match(r"[#|>]|<[/!?a-zA-Z]|```|~~~|[-=_*+]+( |$)", text) else text


def code(text: str) -> str:
    """Returns a code span that the text cannot close."""
    text = " ".join(_CONTROL.sub("", text).splitlines())
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def fence(text: str, language: str = "text") -> str:
    """Returns a fenced block that the text cannot close."""
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{_CONTROL.sub('', text).strip(chr(10))}\n{ticks}"


def attribute_pattern(path: str) -> str:
    """Returns the pattern for one path in a .gitattributes file."""
    pattern = "/" + re.sub(r"[*?[\\]", r"\\\g<0>", path)
    return quoted(pattern) if re.search(r'[ "]', pattern) else pattern


def quoted(value: object) -> str:
    """Returns a literal that JSON, YAML and TOML all read back as the same string or list."""
    return json.dumps(value, ensure_ascii=False)


_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("``*", text))])
