"""Installs a bundle in a harness and removes it: first a plan, then all of it or none."""

import contextlib
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle.copies import MARKETPLACE
from generator.bundle.model import Bundle
from generator.bundle.scan import file_digest
from generator.core.errors import Refused, SourceError
from generator.core.values import json_text
from generator.harnesses.authored import DEFAULT_HOOKS
from generator.harnesses.targets import Target
from generator.install import marketplace, placing, record
from generator.install.marketplace import Command, Harness, State
from generator.install.placing import File
from generator.install.record import Marketplace, Place, Record
from generator.render.templates import Templates
from generator.system import files


class Change(NamedTuple):
    """Its parts happen in this order."""

    place: Place
    harness: Harness
    previous: str | None
    """The version that was installed."""
    leaving: Sequence[Command] = ()
    edits: Sequence[files.Edit] = ()
    joining: Sequence[Command] = ()
    notices: Sequence[str] = ()


def installing(
    bundle: Bundle, target: Target, project: Path | None, env: Mapping[str, str], ask: bool = True
) -> Change:
    """Without `ask` the harness is not started, and is taken to be as the record says."""
    at = record.place(bundle.name, target, project, env)
    copy = (at.root / at.folder).resolve()
    if bundle.folder.is_relative_to(copy):
        raise Refused.at(bundle.folder, "is where the installed copy goes; keep the source in another folder")
    # Where the repository is the plugin, only the plugin's own parts are in its digest.
    if copy.is_relative_to(bundle.folder) and bundle.rest is None:
        raise Refused.at(copy, "would ship with the plugin that it is a copy of; name another with --project")
    old = record.read(at)
    harness = Harness(target.install.get("commands", {}), bundle.name, env)
    market, wanted = _contents(bundle, target, at)
    leaving: list[Command] = []
    joining: list[Command] = []
    if market:
        before = old.marketplace if old else None
        state = _state(harness, market, before, ask)
        if before and before[:2] != market[:2]:
            was = _state(harness, before, before, ask)
            leaving = harness.uninstalling(before, was)
            if before.name == market.name and before.added and not (was.elsewhere or was.shared):
                state = State()
        ours = [other.marketplace for other in [*record.neighbours(at), *filter(None, [old])]]
        market = market._replace(added=not state.known or market._replace(added=True) in ours)
        joining = harness.installing(market, state)
    new = Record(bundle.version, {path: file_digest(path, file.data) for path, file in wanted.items()}, market)
    edits, notices = placing.edits(at, old.files if old else {}, wanted)
    return Change(at, harness, old.version if old else None, leaving, edits + _recording(at, new), joining, notices)


def uninstalling(plugin: str, target: Target, project: Path | None, env: Mapping[str, str], ask: bool = True) -> Change:
    at = record.place(plugin, target, project, env)
    harness = Harness(target.install.get("commands", {}), plugin, env)
    if not (old := record.read(at)):
        return Change(at, harness, None)
    market = old.marketplace
    leaving = harness.uninstalling(market, _state(harness, market, market, ask)) if market else []
    edits, notices = placing.edits(at, old.files, {})
    return Change(at, harness, old.version, leaving, edits + _recording(at, None), (), notices)


def apply(change: Change) -> None:
    root = change.place.root

    def attempt(argv: Sequence[str]) -> None:
        with contextlib.suppress(SourceError):  # the failure to report is the first one
            change.harness.run(argv)

    def run(commands: Sequence[Command]) -> None:
        for command in commands:
            if command.undo:  # first, for a command that fails may have done half its work
                undo.callback(attempt, command.undo)
            change.harness.run(command.argv)

    with contextlib.ExitStack() as undo:
        run(change.leaving)
        top = next(folder for folder in (root, *root.parents) if folder.exists())
        edits = [edit._replace(path=str((root / edit.path).relative_to(top))) for edit in change.edits]
        # Obsolete files go first, because a new folder may take the name of one.
        obsolete = [edit for edit in edits[:-1] if edit.after is None]
        for batch in (obsolete, [edit for edit in edits[:-1] if edit.after is not None] + edits[-1:]):
            files.apply(top, batch)
            undo.callback(files.apply, top, [edit._replace(before=edit.after, after=edit.before) for edit in batch])
        run(change.joining)
        undo.pop_all()


def _contents(bundle: Bundle, target: Target, at: Place) -> tuple[Marketplace | None, dict[str, File]]:
    """The marketplace to install from, if the harness has them, and the files to place."""
    if "commands" not in target.install:
        copy = placing.shipped(bundle, target.plugin.overlay)
        if target.plugin.format == "extension":
            copy.pop(DEFAULT_HOOKS, None)  # it is another harness's
            copy |= {DEFAULT_HOOKS: copy.pop(target.hooks_file)} if target.hooks_file in copy else {}
        wanted = {f"{at.folder}/{path}": file for path, file in copy.items()}
        if at.loader:
            shim = posixpath.relpath(f"{at.folder}/{target.hooks_file}", posixpath.dirname(at.loader))
            wanted[at.loader] = File(Templates().render("loader.js.j2", shim=shim).encode())
        return None, wanted
    if market := marketplace.of_project(bundle):
        return market, {}
    # These harnesses install only from a marketplace, so a copy of the plugin gets one of its own.
    market = Marketplace(f"{bundle.name}-local", str(at.root / at.folder))
    listing = {
        "name": market.name,
        "owner": {"name": "plugin-gen"},
        "plugins": [{"name": bundle.name, "source": "./plugin"}],
    }
    wanted = {f"{at.folder}/plugin/{path}": file for path, file in placing.shipped(bundle).items()}
    return market, wanted | {f"{at.folder}/{MARKETPLACE}": File(json_text(listing).encode())}


def _state(harness: Harness, market: Marketplace, recorded: Marketplace | None, ask: bool) -> State:
    if ask:
        try:
            return harness.state(market)
        except SourceError:
            # Codex can list nothing while one of its marketplaces is gone.
            if not recorded or Path(recorded.folder, MARKETPLACE).is_file():
                raise
    return State(known=True, installed=True) if recorded and recorded[:2] == market[:2] else State()


def _recording(at: Place, new: Record | None) -> list[files.Edit]:
    path = f"{at.folder}/{record.FILE}"
    edit = files.Edit(path, files.current(at.root / path), new.encoded() if new else None)
    return [edit] if edit.before != edit.after else []
