"""A plan: each plugin's content and version, and the edits that bring some copy of the project to them."""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from generator.bundle import manifest, statements
from generator.bundle.statements import Document, Place, Setting
from generator.contract.model import CONTRACT, Change
from generator.core.errors import InputError, Message
from generator.core.marks import marked_as
from generator.core.values import json_text
from generator.pipeline.content import Content, Run
from generator.pipeline.decision import Decision
from generator.system import files
from generator.system.files import TEMPORARY, Edit
from generator.versioning import version


class PluginPlan(NamedTuple):
    """What is stale in one plugin. Paths are those of the tree."""

    content: Content
    decision: Decision
    writes: Mapping[str, bytes | None]
    """The new content of generated files, or None for one that is obsolete."""
    settings: Mapping[str, Sequence[Setting]]
    """The values to put into authored files. The record's file comes last."""
    faults: Sequence[Message] = ()
    """Where authored text names what the code lacks. Only its author can repair that."""
    changes: Sequence[Change] = ()
    """Why it is stale, as far as that can be told."""

    @property
    def name(self) -> str:
        return self.content.scan.bundle.name

    @property
    def previous(self) -> str:
        """The version until now. A manifest that states none has that of its marketplace entry."""
        return next(iter(self.decision.stated.values()), self.decision.before.version)

    @property
    def stale(self) -> list[str]:
        return [*self.writes, *self.settings]

    @property
    def notices(self) -> list[Message]:
        return [*self.content.notices, *self.decision.notices]


class Plan(NamedTuple):
    run: Run
    plugins: Sequence[PluginPlan]
    notices: Sequence[Message] = ()
    """Those about the project as a whole."""
    repeated_names: Collection[str] = ()
    """Those that several plugins have, as when each harness has a folder of its own."""

    @property
    def stale(self) -> list[str]:
        return list(dict.fromkeys(path for plugin in self.plugins for path in plugin.stale))

    @property
    def faults(self) -> list[Message]:
        return [fault for plugin in self.plugins for fault in plugin.faults]

    def edits(self, read: Callable[[str], bytes | None]) -> list[Edit]:
        """The edits to one copy of the files, such as the disk's or the index's, which keep the user's work in it.

        The records come last: until they land, the next run makes the same one bump.
        """
        writes = [Edit(path, read(path), data) for plugin in self.plugins for path, data in plugin.writes.items()]
        for edit in list(writes):
            # This copy may hold a file of the user's own where the tree has ours, or none.
            if _is_authored(edit.path, edit.before) and edit.before != self.run.tree.get(edit.path):
                if edit.after is not None:
                    raise _in_the_way(self.run, edit.path)
                writes.remove(edit)
        # Deletions go first: on a disk that ignores case, one may be of a file that is then written.
        edits = sorted(writes, key=lambda edit: edit.after is not None)
        settings: dict[str, list[Setting]] = {}
        parse = functools.cache(lambda path: self._parsed(path, read(path)))
        for plugin in self.plugins:
            holder = plugin.content.scan.holder
            copy = plugin.settings and parse(holder.file)[1]
            if not (copy and _is_raised_above(manifest.record(copy.object(holder.entry)), plugin.decision)):
                for path, wanted in plugin.settings.items():
                    settings.setdefault(path, []).extend(wanted)
        holders = {plugin.content.scan.holder.file for plugin in self.plugins}
        for path in sorted(settings, key=holders.__contains__):
            before, document = parse(path)
            if document:
                edits.append(Edit(path, before, document.edited(settings[path]).encode()))
        return [edit for edit in edits if edit.before != edit.after]

    def _parsed(self, path: str, data: bytes | None) -> tuple[bytes | None, Document | None]:
        """A copy that is missing or half typed is left as it is."""
        try:
            return data, self.run.documents.parse(path, data) if data else None
        except InputError:
            return data, None

    def on_disk(self) -> list[Edit]:
        return self.edits(lambda path: files.current(self.run.tree.top / path))


def for_plugin(run: Run, content: Content, decision: Decision, is_commit: bool, checking: bool) -> PluginPlan:
    scanned, record = content.scan, decision.record
    # Until the release, check does not ask a generated manifest to follow a version that another tool has set.
    kept = decision.stated if decision.waits and checking else {}
    writes = dict(_writes(run, content, lambda path: kept.get(Place(path), record.version), is_commit))
    file, entry, _ = scanned.holder
    wanted: dict[str, list[Setting]] = {}
    # Two branches that each released another plugin can conflict on neighbouring lines of a marketplace file.
    for place in (place for place in scanned.others if not decision.waits or run.documents[place.file].sides):
        wanted.setdefault(place.file, []).append(Setting(place.entry, place.keys, record.version))
    stale = {path: each for path, each in wanted.items() if _lacks(run.documents[path], each)}
    own = list(scanned.additions)
    # A release tool's commit passes as it is.
    if not decision.waits and (writes or stale or not decision.stands):
        own += statements.recording(entry, run.documents[file].object(entry), record)
    if own and _lacks(run.documents[file], own):
        stale[file] = [*stale.pop(file, ()), *own]
    return PluginPlan(content, decision, writes, stale)


def _lacks(document: Document, settings: Sequence[Setting]) -> bool:
    """A conflict over a version has been resolved only in memory, so that too needs writing."""
    return any(copy.lacks(setting) for copy in (document, *document.sides) for setting in settings)


def _writes(
    run: Run, content: Content, number_in: Callable[[str], str], is_commit: bool
) -> Iterator[tuple[str, bytes | None]]:
    scanned, built, tree = content.scan, content.built, run.tree
    regenerated = content.regenerated
    texts = {path: built.files.get(path) for path in regenerated if path not in built.manifests}
    if any(not path.endswith(TEMPORARY) for path in regenerated) and CONTRACT in built.files:
        texts[CONTRACT] = built.files[CONTRACT]  # it says which plugin-gen wrote the others
    for path, values in built.manifests.items():
        texts[path] = json_text({"name": scanned.bundle.name, "version": number_in(scanned.path(path))} | values)
    for name, text in texts.items():
        path, after = scanned.path(name), None if text is None else text.encode()
        before = tree.get(path)
        if before is None and not is_commit:  # git may be ignoring it
            before = files.current(tree.top / path)
        # Every run that recorded a digest wrote the contract, whatever has become of it since.
        if after is not None and _is_authored(path, before) and not (name == CONTRACT and scanned.record.digest):
            raise _in_the_way(run, path)
        if before != after:
            yield path, after


def _is_authored(path: str, data: bytes | None) -> bool:
    return bool(data and data.strip() and not (path.endswith(TEMPORARY) or marked_as(path, data)))


def _in_the_way(run: Run, path: str) -> InputError:
    cause = "gen needs this path, but did not write the file that is there; rename or delete it, then run again"
    return InputError.at(run.tree.top / path, cause)


def _is_raised_above(record: manifest.Record, decision: Decision) -> bool:
    """Whether a copy holds a version that was set by hand, and that the plan would undo."""
    raised = record.version if record.by_hand else record.raised
    return raised not in (None, decision.before.raised) and version.is_above(raised or "", [decision.record.version])
