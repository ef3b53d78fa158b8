"""The one place that talks to git."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.core.documents import relative
from generator.core.errors import InputError
from generator.runtime.process import Child

TIMEOUT = 300
MAX_OUTPUT = 2**30
SUBMODULE = "160000"
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class Entry(NamedTuple):
    """A path as `git ls-files` knows it."""

    tag: str
    """H tracked, ? untracked, S left out by a sparse checkout, M unmerged, and so on."""
    mode: str


class Repo(NamedTuple):
    top: Path
    git_dir: Path
    common_dir: Path
    head: str | None
    index_file: str | None = None
    """An index file other than the one that git would choose."""
    tracked_only: bool = False
    """Whether untracked files count as absent, as they do in a commit."""

    def run(self, *args: str, stdin: bytes = b"", allow: Sequence[int] = (0,)) -> bytes:
        env = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.top)}
        env |= {"GIT_INDEX_FILE": self.index_file} if self.index_file else {}
        code, stdout, stderr = _call(self.top, args, os.environ | env, stdin)
        if code not in allow:
            raise InputError(f"`git {args[0]}` failed in {self.top}: {stderr.strip() or 'it did not finish'}")
        return stdout

    def words(self, *args: str, allow: Sequence[int] = (0,)) -> list[str]:
        return self.run(*args, allow=allow).decode().split()

    def paths(self, *args: str) -> list[str]:
        """The output of a command that is given -z."""
        return os.fsdecode(self.run(*args)).split("\0")[:-1]

    def relative(self, path: Path) -> str:
        return relative(path, self.top)

    def setting(self, name: str, *how: str) -> str:
        return os.fsdecode(self.run("config", *how, "--get", name, allow=(0, 1))).strip()

    def commit(self, ref: str) -> str:
        """The commit that a ref from the user names."""
        if found := self.words("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}", allow=(0, 1)):
            return found[0]
        if re.search(r"[~^@]|^HEAD$", ref):
            raise InputError(f'"{ref}" is not a commit in this clone; correct it, or `git fetch --unshallow`')
        remote, _, branch = ref.partition("/")
        fetch = f"{remote} {branch}:refs/remotes/{ref}" if remote in self.words("remote") else f"origin {ref}:{ref}"
        raise InputError(
            f'"{ref}" is not a commit in this clone; correct it, or fetch it with `git fetch {fetch}` '
            "(in GitHub Actions, check out with `fetch-depth: 0`)"
        )

    def blobs(self, names: Iterable[str]) -> list[bytes | None]:
        """The content of each `REV:path`, or of `:path` in the index; None where there is no such file."""
        request = b"".join(os.fsencode(name) + b"\n" for name in names)
        output = self.run("cat-file", "--batch", "--buffer", stdin=request) if request else b""
        found: list[bytes | None] = []
        position = 0
        while position < len(output):
            start = output.index(b"\n", position) + 1
            # Any other answer, such as `NAME missing`, has no content.
            header = re.fullmatch(rb"\w+ (\w+) (\d+)\n", output[position:start])
            position = start + int(header[2]) + 1 if header else start
            found.append(output[start : position - 1] if header and header[1] == b"blob" else None)
        return found

    def stage(self, contents: Mapping[str, bytes | None]) -> None:
        """Put these contents into the index, or remove the paths, whatever the working tree holds."""
        written = {path: data for path, data in contents.items() if data is not None}
        with _as_files(written.values()) as copies:
            names = b"".join(os.fsencode(copy) + b"\n" for copy in copies)
            blobs = self.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).decode().split()
        modes = {path: entry.mode for path, entry in self._replace(tracked_only=True).files(".").items()}
        lines = [f"{modes.get(path, '100644')} {blob}\t{path}\0" for path, blob in zip(written, blobs, strict=True)]
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))
        if removed := "\0".join(path for path, data in contents.items() if data is None):
            self.run("update-index", "--force-remove", "-z", "--stdin", stdin=os.fsencode(removed))

    def merged(self, ours: str, base: str, theirs: str) -> str:
        """Raises InputError on a conflict."""
        with _as_files(text.encode() for text in (ours, base, theirs)) as paths:
            return self.run("merge-file", "--stdout", *paths).decode()

    def inner(self, path: str) -> "Repo | None":
        """The repository that is checked out in a folder of this one."""
        # In a hook, the environment names the outer one, and its index.
        found = open_repo((self.top / path).resolve(), _unlocated()) if (self.top / path / ".git").exists() else None
        return found and found._replace(index_file=str(found.git_dir / "index"), tracked_only=self.tracked_only)

    def clone(self, folder: Path) -> None:
        """Make a repository with the same history and no files. It borrows our objects, and cannot change them."""
        words = ["clone", "--quiet", "--shared", "--no-checkout", "--template=", str(self.git_dir), str(folder)]
        code, _, stderr = _call(self.top, words, _unlocated())
        if code != 0:
            raise InputError(f"`git clone` failed in {self.top}: {stderr.strip()}")

    def files(self, folder: str) -> dict[str, Entry]:
        """The tracked files in a folder, and the untracked ones that are not ignored."""
        others = [] if self.tracked_only else ["--others", "--exclude-standard"]
        return dict(self._listed("-t", *others, "--", folder))

    def differing(self) -> dict[str, str]:
        """Paths whose working copy may not be what the index holds, with git's letter for how."""
        listed = list(self._listed("-v", "--modified", "--others", "--exclude-standard"))
        found = {path: entry.tag for path, entry in listed if entry.tag != "H"}
        if submodules := [path for path, entry in listed if entry == Entry("H", SUBMODULE)]:
            status = ["--no-optional-locks", "status", "--porcelain", "-z", "--ignore-submodules=none"]
            found |= {line[3:]: "M" for line in self.paths(*status, "--", *submodules) if line[1:2] != " "}
        return found

    def _listed(self, *options: str) -> Iterator[tuple[str, Entry]]:
        for line in self.paths("ls-files", "-z", "--stage", *options):
            yield line[2:] if line[0] == "?" else line.partition("\t")[2], Entry(line[0], line[2:8])


def open_repo(folder: Path, environment: Mapping[str, str] = os.environ) -> Repo | None:
    """The repository that holds the folder, or None if there is none or git is not installed."""
    env = dict(environment)
    folder = next(place for place in (folder, *folder.parents) if place.is_dir())
    if "GIT_WORK_TREE" not in env:
        # A hook in a linked worktree has GIT_DIR alone, with which git takes any folder for the top.
        env.pop("GIT_DIR", None)
        if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
            return None
    query = ["rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir", "-q", "--verify", "HEAD"]
    try:
        code, stdout, stderr = _call(folder, query, env)
    except FileNotFoundError:
        return None
    if "not a git repository" in stderr:
        return None
    if code not in (0, 1):
        raise InputError(f"git cannot read the repository at {folder}: {stderr.strip()}")
    top, git_dir, common_dir, *head = os.fsdecode(stdout).removesuffix("\n").split("\n")
    return Repo(Path(top), Path(git_dir), folder / common_dir, head[0] if head else None)


def require_repo(folder: Path, purpose: str) -> Repo:
    if repo := open_repo(folder):
        return repo
    raise InputError(f"{folder} is not in a git repository, which {purpose} needs; run `git init` and commit first")


def _unlocated() -> dict[str, str]:
    """The environment for a command in another repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING}


@contextlib.contextmanager
def _as_files(contents: Iterable[bytes]) -> Iterator[list[str]]:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, data in enumerate(contents):
            paths.append(os.path.join(folder, str(number)))
            Path(paths[-1]).write_bytes(data)
        yield paths


def _call(
    folder: Path, args: Sequence[str], env: Mapping[str, str], stdin: bytes = b""
) -> tuple[int | None, bytes, str]:
    # As a path, git starts without the slow import of subprocess.
    git = next(filter(os.path.isfile, (os.path.join(place, "git") for place in os.get_exec_path())), "git")
    argv = [git, "--literal-pathspecs", "-C", str(folder), *args]
    child = Child(argv, {**env, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}, fed=bool(stdin))
    result = child.finish(TIMEOUT, MAX_OUTPUT, stdin)
    return None if result.stdout.cut else result.code, bytes(result.stdout.data), result.stderr.text
