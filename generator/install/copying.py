"""Plans which files an installation writes and deletes, without losing any of the user's."""

import itertools
import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from generator.bundle import marketplaces
from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message, Refused, shown
from generator.core.values import json_text
from generator.harnesses import agents, authored, servers, skills
from generator.harnesses.targets import DEFAULT_HOOKS, Target
from generator.install.record import Place, file_hash
from generator.system.files import Edit

MAX_BYTES = 2**30


class File(NamedTuple):
    data: bytes
    executable: bool = False


def shipped(bundle: Bundle) -> dict[str, File]:
    """Returns the bundle's files, with links replaced by what they name."""
    copy, size = {}, 0
    for path in sorted(filter(None, [bundle.manifest_path, *bundle.authored, *bundle.generated])):
        copy[path] = File(bundle.read(path), path in bundle.authored and bundle.authored[path].executable)
        if (size := size + len(copy[path].data)) > MAX_BYTES:
            raise InputError.at(bundle.folder, f"ships more than the limit of {MAX_BYTES >> 30} GiB; ship less")
    return copy


def as_marketplace(name: str, bundles: Mapping[str, Bundle], target: Target) -> dict[str, File]:
    """Returns the files of a marketplace that holds a copy of each bundle, in the folder that is its key."""
    entries = [(one.entry or {}) | {"name": one.name, "source": f"./{folder}"} for folder, one in bundles.items()]
    listing = {"name": name, "owner": {"name": "plugin-gen"}, "plugins": entries}
    copies: dict[str, File] = {}
    for folder, bundle in bundles.items():
        left_out = servers.hiding_files(bundle, target)
        copies |= {f"{folder}/{path}": file for path, file in shipped(bundle).items() if path not in left_out}
    return copies | {marketplaces.CLAUDE: File(json_text(listing).encode())}


def rearranged(bundle: Bundle, target: Target) -> dict[str, File]:
    """Returns the bundle's files as a harness that gets a copy of its own needs them."""
    copy = shipped(bundle)
    if skills.has_root_skill(bundle):  # These harnesses look only in skills/, and the skill may name any other file.
        copy |= {f"skills/{bundle.name}/{path}": file for path, file in copy.items() if not path.startswith(".")}
    for path in skills.shipped(bundle):
        folder = posixpath.dirname(path)
        moved = f"skills/{posixpath.basename(folder)}"
        if folder and f"{moved}/SKILL.md" not in copy:
            copy |= {moved + name[len(folder) :]: file for name, file in copy.items() if name.startswith(f"{folder}/")}
    if target.agents.form == "markdown":  # The harness would report each of Claude Code's agents as an error.
        is_converted = not authored.manifest_for(bundle, target)
        for agent in agents.read_all(bundle):
            if posixpath.dirname(agent.path) == "agents" and (
                is_converted or not agents.loads_as_written(agent, target)
            ):
                del copy[agent.path]
    for path in [path for path in copy if path.startswith(f"{target.plugin.overlay}/")]:
        copy[path.removeprefix(f"{target.plugin.overlay}/")] = copy.pop(path)
    if target.plugin.format == "extension" and DEFAULT_HOOKS in bundle.generated:
        del copy[DEFAULT_HOOKS]  # It is another harness's.
    if target.plugin.format == "extension" and target.hooks_file in bundle.generated:
        copy[DEFAULT_HOOKS] = copy.pop(target.hooks_file)
    return copy


def edits(at: Place, placed: Mapping[str, str], wanted: Mapping[str, File]) -> tuple[list[Edit], list[Message]]:
    """Returns the edits that turn what was `placed` into what is `wanted`, and a notice for each edited file."""
    planned, notices, in_the_way = [], [], []
    for path in sorted({*placed, *wanted}):
        file, new = at.root / path, wanted.get(path)
        _refuse_links(at, file)
        now, executable = file.read_bytes() if file.is_file() else None, os.access(file, os.X_OK)
        is_unedited = now is None or file_hash(path, now) == placed.get(path) or (new and new.data == now)
        if not is_unedited and path not in placed:
            in_the_way.append(Message(file, "is in the way, and install did not place it; move it, then run again"))
        elif not is_unedited and not new:
            notices.append(Message(file, "was edited after it was installed, so it is kept"))
        elif new and (new.data != now or (new.executable and not executable)):
            if not is_unedited:
                names = (f"{path}.edited{number or ''}" for number in itertools.count())
                aside = next(name for name in names if not os.path.lexists(at.root / name))
                planned.append(Edit(aside, None, now))
                notices.append(Message(file, f"was edited, and is replaced; your copy is {shown(at.root / aside)}"))
            planned.append(Edit(path, now, *new))
        elif not new and now is not None:
            planned.append(Edit(path, now, None, executable))
    if in_the_way:
        raise Refused(*in_the_way)
    # A handler's bytecode would keep the folder, of which Gemini then complains at every start.
    for file in () if wanted else (at.root / at.folder).glob("**/__pycache__/*.pyc"):
        _refuse_links(at, file)
        planned.append(Edit(file.relative_to(at.root).as_posix(), file.read_bytes(), None))
    return planned, notices


def _refuse_links(at: Place, file: Path) -> None:
    """Folders above the plugin's own may be links: people keep their settings in other places."""
    for path in (file, *(folder for folder in file.parents if folder.is_relative_to(at.root / at.folder))):
        if path.is_symlink():
            raise Refused.at(path, "is a link, and what it names is not ours to change; remove the link")
