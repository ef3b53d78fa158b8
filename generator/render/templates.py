"""Renders templates, ours or the user's."""

import json
import re
from pathlib import Path

import jinja2

from generator.core.errors import InputError, shown, suggestion
from generator.core.resources import TEMPLATES
from generator.system.files import read_text


class Templates:
    def __init__(self, overrides: Path | None = None) -> None:
        self._folders = [overrides, TEMPLATES] if overrides else [TEMPLATES]
        if overrides and not overrides.is_dir():
            raise InputError.at(overrides, "no such folder; create it, or remove `templates` from the config")
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._load),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._jinja.filters.update(line=line, code=code, fence=fence, quoted=quoted)

    def render(self, template: str, /, **values: object) -> str:
        """Returns the text with one final newline and no trailing spaces, which whitespace hooks would remove."""
        try:
            text = self._jinja.get_template(template).render(values)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{error.filename}: line {error.lineno}: {error.message}; correct the template") from None
        except Exception as error:
            if len(self._folders) == 1 or isinstance(error, InputError):
                raise
            raise InputError.at(self._path(template), f"{error}; correct the template") from None
        return "\n".join(row.rstrip() for row in text.split("\n")).strip("\n") + "\n"

    def _path(self, name: str) -> Path:
        for folder in self._folders:
            if (folder / name).is_file():
                return folder / name
        raise InputError(f'no template is called "{name}"; {suggestion(name, (p.name for p in TEMPLATES.iterdir()))}')

    def _load(self, name: str) -> tuple[str, str, None]:
        path = self._path(name)
        return read_text(path), shown(path), None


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


def quoted(value: object) -> str:
    """Returns a literal that JSON, YAML and TOML all read back as the same string or list."""
    return json.dumps(value, ensure_ascii=False)


_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
