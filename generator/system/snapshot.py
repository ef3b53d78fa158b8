"""A temporary copy of what is being committed, in which sources still find the project's ignored files."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from generator.system.git import SUBMODULE, Repo

_INSTALLED = (".venv", "venv", "node_modules")


@contextlib.contextmanager
def of_index(repo: Repo, with_edits_to: Sequence[str] = ()) -> Iterator[Repo]:
    """The same repository with another working tree and index. `with_edits_to` come from the real working tree."""
    with tempfile.TemporaryDirectory(prefix="plugin-gen-commit-", ignore_cleanup_errors=True) as scratch:
        # By way of a tree, which leaves out files that were added with --intent-to-add.
        (tree,) = repo.words("write-tree")
        # Some programs take their name from their folder's.
        yield _copied(repo, tree, Path(scratch, repo.top.name).resolve(), with_edits_to)


def _copied(repo: Repo, tree: str, top: Path, with_edits_to: Sequence[str] = ()) -> Repo:
    repo.clone(top)  # a source may ask git where the project's top is, or for its version
    copy = repo._replace(top=top, index_file=str(top / ".git" / "index"), tracked_only=True)
    copy.run("read-tree", "--no-sparse-checkout", tree)
    if with_edits_to:
        edited = b"\0".join(map(os.fsencode, with_edits_to))
        repo._replace(index_file=copy.index_file).run(
            "update-index", "--add", "--remove", "-z", "--stdin", stdin=edited
        )
    copy.run("checkout-index", "--all")
    for path, entry in copy.files(".").items():
        if entry.mode == SUBMODULE and (inner := repo.inner(path)):
            _copied(inner, copy.words("rev-parse", f":{path}")[0], top / path)
    status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules"]
    for line in repo.paths(*status, "--ignored=matching", "--untracked-files=normal"):
        path = line[3:].removesuffix("/")
        name = os.path.basename(path)
        if (line[:2] == "!!" and name != "__pycache__") or (line[:2] == "??" and name in _INSTALLED):
            _link(repo.top / path, top / path, through=name == "node_modules")
    return copy


def _link(real: Path, link: Path, through: bool) -> None:
    """With `through`, links inside are made again, so that a workspace's lead to the copy's packages."""
    if os.path.lexists(link):
        return
    link.parent.mkdir(parents=True, exist_ok=True)
    if through and real.is_dir() and not real.is_symlink():
        for child in real.iterdir():
            if child.is_symlink():
                (link / child.name).parent.mkdir(exist_ok=True)
                (link / child.name).symlink_to(child.readlink())
            else:
                _link(child, link / child.name, through=child.name.startswith(("@", ".bin")))
    else:
        link.symlink_to(real, target_is_directory=real.is_dir())
