"""The private checkout in which sources run. It is kept between runs, and updated in place.

It holds a Tree's files, copies of the ignored files that a source `uses`, and links to installed dependencies. So no
other ignored file can reach a page, and what a source builds stays out of the user's folders.
"""

import contextlib
import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from generator.system import disk
from generator.system.tree import EXECUTABLE, LINK, MAX_BYTES, Tree

LEVELS_ABOVE = 3
"""How far above the repository a path in `uses` may lead."""
SETTINGS_FILE = r"(?:^|/)\.env(?:\.(?!example$|sample$)[^/]*)?$"
"""These hold one machine's secrets, whether or not git has been told to ignore them."""
_PROJECT_FILES = ("package.json", "pyproject.toml", "setup.py")

Origin = tuple[str, str]
"""Where a file comes from (its mode in the tree, "copy" or "link"), and a text that changes with its content."""


def top_in(folder: Path, tree: Tree) -> Path:
    """Where the repository's top is in a checkout's folder. Some programs take their name from their folder's."""
    return folder.joinpath("files", *["_"] * LEVELS_ABOVE, tree.top.name)


def update(folder: Path, tree: Tree, paths: Sequence[str], used: Sequence[str], project: str) -> None:
    """Make the checkout hold these paths of the tree and the `used` ones from the disk, and nothing else.

    It also gets git's history, and the dependencies that are installed for the `project`'s folder.
    """
    import shutil

    top = top_in(folder, tree)
    is_hidden = re.compile(f"{SETTINGS_FILE}|(?:^|/)node_modules/").search
    wanted: dict[str, Origin] = {path: (tree.modes[path], tree.identity(path)) for path in paths if not is_hidden(path)}
    links = dict(_dependencies(tree, project))
    wanted |= {path: ("link", target) for path, target in links.items()}
    wanted |= {path: ("copy", disk.stamp(tree.top / path)) for path in used}
    # Nothing may be written through a link, which leads into the user's own folders.
    if through := tuple(f"{path}/" for path in links):
        wanted = {path: origin for path, origin in wanted.items() if not path.startswith(through)}
    targets = {os.path.normpath(f"{top}/{path}"): path for path in wanted}
    record = folder / "placed.json"
    try:
        earlier = dict(json.loads(record.read_bytes()))
    except (OSError, ValueError, TypeError):
        earlier = {}
    folders = _with_parents({str(top), *map(os.path.dirname, targets)})
    placed = {}
    top.mkdir(parents=True, exist_ok=True)
    for entry in _entries(str(folder / "files"), folders):
        state = entry.path in targets and _state(entry.path, wanted[targets[entry.path]])
        if state and state == earlier.get(entry.path):
            placed[entry.path] = state
        elif entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry.path)
        else:
            os.unlink(entry.path)
    missing = targets.keys() - placed.keys()
    for parent in {os.path.dirname(target) for target in missing}:
        os.makedirs(parent, exist_ok=True)
    for target in sorted(missing):
        if _place(target, tree, targets[target], wanted[targets[target]]):
            placed[target] = _state(target, wanted[targets[target]])
    if placed != earlier:
        with contextlib.suppress(OSError):
            record.write_text(json.dumps(placed))
    # Libraries search upwards for this file, and would find the one in the user's home.
    (folder / ".env").touch()
    if tree.repo:  # a source may ask git for the project's top, its files or its version
        tree.repo.clone(top / ".git").fill_index(tree.index_entries())


def _with_parents(folders: set[str]) -> set[str]:
    """The folders, and all those above them."""
    parents = set(map(os.path.dirname, folders)) - folders
    return _with_parents(folders | parents) if parents else folders


def _entries(folder: str, wanted_folders: set[str]) -> Iterator[os.DirEntry[str]]:
    """All that is there, without looking inside the folders that should not be."""
    for entry in list(os.scandir(folder)):
        if entry.path in wanted_folders and entry.is_dir(follow_symlinks=False):
            yield from _entries(entry.path, wanted_folders)
        else:
            yield entry


def _state(target: str, origin: Origin) -> str:
    """Changes when the file should, and also when a source has written to it."""
    status = os.lstat(target)
    return f"{origin[0]} {origin[1]} {status.st_size} {status.st_ctime_ns} {status.st_mtime_ns}"


def _place(target: str, tree: Tree, path: str, origin: Origin) -> bool:
    """Write one file, and say whether it is there."""
    import shutil

    kind, content = origin
    real = tree.top / path
    if os.path.lexists(target):  # on a disk that ignores case, under another spelling
        return False
    if kind in ("link", LINK) or (kind == "copy" and real.is_symlink() and not real.is_file()):
        with contextlib.suppress(OSError):  # Windows allows links to few users
            leads_to = content if kind == "link" else os.readlink(real) if kind == "copy" else tree.read(path)
            os.symlink(leads_to, target, target_is_directory=real.is_dir())
    elif kind == "copy":
        shutil.copy2(real, target)
    elif " " not in content or real.stat().st_size <= MAX_BYTES:  # an uncommitted file beyond that is only data
        data = tree.read(path)
        with open(os.open(target, os.O_WRONLY | os.O_CREAT, 0o755 if kind == EXECUTABLE else 0o644), "wb") as file:
            file.write(data)
    return os.path.lexists(target)


def _dependencies(tree: Tree, project: str) -> Iterator[tuple[str, str]]:
    """Each installed folder's path, and the target of the link that stands for it."""
    roots = {posixpath.dirname(path) for path in tree.paths if path.endswith(_PROJECT_FILES)}
    roots = {root for root in roots if "node_modules" not in root} | {f"{project}/src", project}
    for root in roots | {parent.as_posix() for parent in Path(project).parents}:
        for real in (tree.top / root).glob("*"):
            if real.name == "node_modules" and real.is_dir():
                yield from _node_modules(tree, real)
            elif real.name == ".venv" or real.suffix == ".egg-info" or disk.is_environment(real):
                yield tree.relative(real), str(real)


def _node_modules(tree: Tree, folder: Path) -> Iterator[tuple[str, str]]:
    """Links are made again one by one, so that those of a workspace lead to the checkout's packages."""
    for real in folder.iterdir():
        if real.is_symlink():
            yield tree.relative(real), os.readlink(real)
        elif real.is_dir() and real.name.startswith(("@", ".bin")):
            yield from _node_modules(tree, real)
        elif real.name != ".cache":
            yield tree.relative(real), str(real)
