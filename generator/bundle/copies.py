"""The authored JSON files that state the version, and the repair of merge conflicts over it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle import manifest
from generator.bundle.manifest import Record
from generator.core import jsonedit
from generator.core.documents import CONFLICT, decode, parse_json
from generator.core.errors import InputError
from generator.core.values import Json
from generator.system.files import read_bytes
from generator.system.git import Repo

MARKETPLACE = ".claude-plugin/marketplace.json"
_BOM = "\ufeff"
_PLACEHOLDER = Record("0.0.0", "-", "0.0.0")


class Copy(NamedTuple):
    path: Path
    holds_record: bool = False
    entry: str | None = None
    """In a marketplace file, the plugin's name."""
    data: bytes = b""
    text: str = ""
    """`data` decoded, with a conflict over the version resolved."""
    sides: tuple[Record, ...] = ()
    """What each side of that conflict stated."""
    additions: tuple[tuple[Sequence[str], str], ...] = ()
    """Keys that a harness needs in the manifest, and their values."""

    def document(self) -> Json:
        return parse_json(self.text.removeprefix(_BOM), self.path)

    def own_entry(self) -> tuple[int, Json] | None:
        entries = self.document().get("plugins")
        numbered = enumerate(entries if isinstance(entries, list) else ())
        return next(((i, e) for i, e in numbered if isinstance(e, dict) and e.get("name") == self.entry), None)

    def stamped(self, record: Record) -> str:
        if self.holds_record:
            text = self.text
            try:
                for keys, value in self.additions:
                    text = jsonedit.put(text, keys, value)
                return manifest.stamped(text, self.document(), record)
            except TypeError as error:
                raise InputError.at(self.path, f"{error}; make it an object") from None
        if self.entry is None:
            return jsonedit.put(self.text, ["version"], record.version) if "version" in self.document() else self.text
        if (found := self.own_entry()) and "version" in found[1]:
            return jsonedit.put(self.text, ["plugins", found[0], "version"], record.version)
        return self.text

    def holding(self, data: bytes) -> "Copy":
        """The same file with other content, such as the index has."""
        bom = _BOM if data.startswith(_BOM.encode()) else ""
        return self._replace(data=data, text=bom + decode(data, self.path))

    def read(self, repo: Repo | None) -> "Copy":
        copy = self.holding(read_bytes(self.path))
        return _resolved(copy, repo) if re.search(CONFLICT, copy.text.removeprefix(_BOM)) else copy


def marketplace(folder: Path, name: str, top: Path, repo: Repo | None) -> Copy | None:
    """The nearest marketplace file that lists the plugin, from its folder up to `top`."""
    for parent in (folder, *folder.parents):
        path = parent / MARKETPLACE
        if path.is_file() and (copy := Copy(path, entry=name).read(repo)).own_entry():
            return copy
        if parent == top or top not in parent.parents:
            break
    return None


def sides_of(text: str) -> tuple[str, str]:
    """A text with conflict markers, as each side has it."""
    ours, theirs = [], []
    state = ">"
    for line in re.split(r"(?<=\n)", text):
        marker = re.match(r"([<|=>])\1{6}(?: |\r?$)", line)
        if marker and state + marker[1] in ("><", "<|", "<=", "|=", "=>"):
            state = marker[1]
            continue
        if state in "><":
            ours.append(line)
        if state in ">=":
            theirs.append(line)
    return "".join(ours), "".join(theirs)


def _resolved(copy: Copy, repo: Repo | None) -> Copy:
    left = InputError.at(copy.path, "a merge conflict over more than the version; resolve it, then run again")
    ours, theirs = (copy._replace(text=text) for text in sides_of(copy.text))
    try:
        sides = tuple(manifest.record(side.document()) for side in (ours, theirs))
        neutral = [side._replace(text=side.stamped(_PLACEHOLDER)) for side in (ours, theirs)]
        if neutral[0].document() == neutral[1].document():
            return ours._replace(sides=sides)
        # Git puts an edit of the next line into the same conflict as the version. Merge again without the version.
        if repo and (ancestor := repo.blobs([f":1:{repo.relative(copy.path)}"])[0]):
            base = copy.holding(ancestor).stamped(_PLACEHOLDER)
            if "\r\n" in copy.text:
                base = re.sub(r"\r?\n", "\r\n", base)
            merged = copy._replace(text=repo.merged(neutral[0].text, base, neutral[1].text))
            return copy._replace(text=merged.stamped(sides[0]), sides=sides)
    except InputError:
        raise left from None
    raise left
