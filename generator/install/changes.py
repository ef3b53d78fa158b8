"""Installs a bundle in a harness and removes it: first a plan, then all of it or none."""

import contextlib
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator import config
from generator.bundle import marketplaces
from generator.bundle.model import Bundle
from generator.core.errors import Message, Refused, SourceError
from generator.harnesses import servers
from generator.harnesses.targets import Target
from generator.install import copying, marketplace, record
from generator.install.copying import File
from generator.install.marketplace import Command, Harness, State
from generator.install.record import Marketplace, Place, Record
from generator.render.templates import Templates
from generator.system import files


class Change(NamedTuple):
    """A plan for one harness. The commands and edits happen in the order of these fields."""

    place: Place
    harness: Harness
    previous: str | None
    """The version that was installed."""
    commands_before: Sequence[Command] = ()
    edits: Sequence[files.Edit] = ()
    commands_after: Sequence[Command] = ()
    notices: Sequence[Message] = ()


def plan_install(
    bundle: Bundle, target: Target, project: Path | None, env: Mapping[str, str], ask: bool = True
) -> Change:
    """Returns the plan. Without `ask` the harness is not started, and is taken to be as the record says."""
    at = record.place(bundle.name, target, project, env)
    copy = (at.root / at.folder).resolve()
    if bundle.folder.is_relative_to(copy):
        raise Refused.at(bundle.folder, "is where the installed copy goes; keep the source in another folder")
    # Where the repository is the plugin, its author tries it out there, and the scan passes over an uncommitted copy.
    is_project = any((bundle.folder / name).exists() for name in (".git", config.OWN_FILE, config.PYPROJECT))
    if copy.is_relative_to(bundle.folder) and not is_project:
        raise Refused.at(copy, "would ship with the plugin that it is a copy of; name another with --project")
    old = record.read(at)
    harness = Harness(target.install.get("commands", {}), bundle.name, env)
    market, wanted = _contents(bundle, target, at)
    first: list[Command] = []
    last: list[Command] = []
    if market:
        before = old.marketplace if old else None
        state = _state(harness, market, before, ask)
        if before and before[:2] != market[:2]:
            was = _state(harness, before, before, ask)
            first = harness.uninstall_commands(before, was)
            if before.name == market.name and before.added and not (was.elsewhere or was.shared):
                state = State()
        recorded = [other.marketplace for other in [*record.neighbours(at), *filter(None, [old])]]
        market = market._replace(added=not state.known or market._replace(added=True) in recorded)
        last = harness.install_commands(market, state)
    new = Record(bundle.version, {path: record.file_hash(path, file.data) for path, file in wanted.items()}, market)
    edits, notices = copying.edits(at, old.files if old else {}, wanted)
    return Change(at, harness, old.version if old else None, first, edits + record.edits(at, new), last, notices)


def plan_uninstall(
    plugin: str, target: Target, project: Path | None, env: Mapping[str, str], ask: bool = True
) -> Change:
    at = record.place(plugin, target, project, env)
    harness = Harness(target.install.get("commands", {}), plugin, env)
    if not (old := record.read(at)):
        return Change(at, harness, None)
    market = old.marketplace
    first = harness.uninstall_commands(market, _state(harness, market, market, ask)) if market else []
    edits, notices = copying.edits(at, old.files, {})
    return Change(at, harness, old.version, first, edits + record.edits(at, None), (), notices)


def apply(change: Change) -> None:
    """Carries out the plan, and undoes its earlier steps if one fails."""

    def attempt(argv: Sequence[str]) -> None:
        with contextlib.suppress(SourceError):  # the failure to report is the first one
            change.harness.run(argv)

    def run(commands: Sequence[Command]) -> None:
        for command in commands:
            if command.undo:  # first, for a command that fails may have done half its work
                undo.callback(attempt, command.undo)
            change.harness.run(command.argv)

    with contextlib.ExitStack() as undo:
        run(change.commands_before)
        undo.enter_context(write(change.place.root, change.edits))
        run(change.commands_after)
        undo.pop_all()


def write(root: Path, edits: Sequence[files.Edit]) -> contextlib.ExitStack:
    """Makes all of the edits or none, in a folder that need not exist yet. Closing the result undoes them."""
    top = next(folder for folder in (root, *root.parents) if folder.exists())
    edits = [edit._replace(path=str((root / edit.path).relative_to(top))) for edit in edits]
    # Obsolete files go first, because a new folder may take the name of one. The record stays last.
    obsolete = [edit for edit in edits[:-1] if edit.after is None]
    with contextlib.ExitStack() as undo:
        for batch in (obsolete, [edit for edit in edits[:-1] if edit.after is not None] + edits[-1:]):
            files.apply(top, batch)
            undo.callback(files.apply, top, [edit._replace(before=edit.after, after=edit.before) for edit in batch])
        return undo.pop_all()


def _contents(bundle: Bundle, target: Target, at: Place) -> tuple[Marketplace | None, dict[str, File]]:
    """Returns the marketplace to install from, if the harness has them, and the files to place."""
    if "commands" not in target.install:
        wanted = {f"{at.folder}/{path}": file for path, file in copying.rearranged(bundle, target).items()}
        if at.loader:
            shim = posixpath.relpath(f"{at.folder}/{target.hooks_file}", posixpath.dirname(at.loader))
            wanted[at.loader] = File(Templates().render("loader.js.j2", shim=shim).encode())
        return None, wanted
    if (market := marketplace.of_project(bundle)) and not servers.hiding_files(bundle, target):
        return market, {}
    # These harnesses install only from a marketplace, so a copy of the plugin gets one of its own.
    market = Marketplace(f"{bundle.name}-local", str(at.root / at.folder))
    wanted = copying.as_marketplace(market.name, {"plugin": bundle}, target)
    return market, {f"{at.folder}/{path}": file for path, file in wanted.items()}


def _state(harness: Harness, market: Marketplace, recorded: Marketplace | None, ask: bool) -> State:
    if ask:
        try:
            return harness.state(market)
        except SourceError:
            # Codex can list nothing while one of its marketplaces is gone.
            if not recorded or Path(recorded.folder, marketplaces.CLAUDE).is_file():
                raise
    return State(known=True, installed=True) if recorded and recorded[:2] == market[:2] else State()
