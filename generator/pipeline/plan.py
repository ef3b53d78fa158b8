"""A plan: the generated files and the version, and the edits that bring some copy of the project to them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle.manifest import Record
from generator.bundle.scan import Scan
from generator.contract.model import CONTRACT, Change
from generator.core.documents import relative
from generator.core.errors import InputError
from generator.core.marks import marked_as
from generator.core.values import json_text
from generator.pipeline.build import Built
from generator.system.files import TEMPORARY, Edit

Reader = Callable[[Sequence[str]], Sequence[bytes | None]]
"""Gives the content of files, by their paths from the project's root."""


class Plan(NamedTuple):
    root: Path
    home: Path
    """The project's real folder, while `root` may be the hook's copy."""
    scan: Scan
    built: Built
    record: Record
    changes: Callable[[], Sequence[Change]]
    """Since the recorded digest, as far as that can be told."""
    notices: Sequence[str]
    edits: Sequence[Edit] = ()

    @property
    def stale(self) -> list[str]:
        return [edit.path for edit in self.edits]

    def path(self, file: Path) -> str:
        return relative(file, self.root)


def edits(plan: Plan, read: Reader) -> list[Edit]:
    """The authored manifest comes last: until it lands, the next run makes the same one bump."""
    bundle = plan.scan.bundle
    prefix = f"{plan.path(bundle.folder)}/".removeprefix("./")
    wanted: dict[str, str | None] = dict.fromkeys(bundle.generated)
    wanted |= plan.built.files
    for name, values in plan.built.manifests.items():
        wanted[name] = json_text({"name": bundle.name, "version": plan.record.version} | values)
    found = []
    for (name, text), before in zip(wanted.items(), read([prefix + name for name in wanted]), strict=True):
        after = None if text is None else text.encode()
        if after == (before and before.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")):
            continue
        if before and before.strip() and not (name.endswith(TEMPORARY) or marked_as(name, before)):
            if after is None:
                continue
            _refuse_authored(plan, name)
        found.append(Edit(prefix + name, before, after))
    # Deletions go first: on a disk that ignores case, one may be of a file that is then written.
    found.sort(key=lambda edit: edit.after is not None)
    paths = [plan.path(copy.path) for copy in plan.scan.copies]
    for path, copy, before in zip(paths, plan.scan.copies, read(paths), strict=True):
        if before is None:
            continue
        after = (copy if before == copy.data else copy.holding(before)).stamped(plan.record).encode()
        if after != before:
            found.append(Edit(path, before, after))
    return found


def _refuse_authored(plan: Plan, name: str) -> None:
    if name == CONTRACT and plan.scan.record.digest:
        return  # every run that recorded a digest wrote it, whatever has become of it since
    raise InputError.at(
        plan.scan.bundle.folder / name,
        "gen needs this path, but did not write the file that is there; rename or delete it, then run again",
    )
