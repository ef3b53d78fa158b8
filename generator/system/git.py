"""Every git command line that plugin-gen runs."""

import contextlib
import functools
import os
import re
import subprocess
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.core.errors import InputError

TIMEOUT = 300
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class FileChange(NamedTuple):
    commit: str
    path: str
    after: str | None
    """The new blob, or None where the commit deleted the file."""


class Repo:
    """A repository. Paths are relative to `top`, with forward slashes."""

    def __init__(self, top: Path, git_dir: Path, common_dir: Path, head: str | None, index: Path | None = None):
        self.top, self.git_dir, self.common_dir, self.head = top, git_dir, common_dir, head
        self._env = os.environ | {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(top)}
        self._env |= {"GIT_INDEX_FILE": str(index)} if index else {}
        self._reader = _Session(top, ["cat-file", "--batch"], self._env)
        self._hasher = _Session(top, ["hash-object", "--stdin-paths"], self._env)

    # Settings

    def setting(self, name: str, *options: str) -> str:
        return os.fsdecode(self._run("config", *options, "--get", name, allow=(0, 1))).strip()

    def configure(self, name: str, value: str) -> None:
        self._run("config", name, value)

    @property
    def shallow(self) -> str:
        """The commits at which a shallow clone's history is cut off; empty in a whole clone."""
        file = self.common_dir / "shallow"
        return file.read_text() if file.exists() else ""

    # Files

    def working_files(self, untracked: bool) -> list[str]:
        """The lines of `git ls-files -v --stage`. A modified file has a second line, with the tag C."""
        others = ["--others", "--exclude-standard", "--exclude=.venv/"] if untracked else []
        return self._lines("ls-files", "-z", "-v", "--stage", "--modified", *others)

    def committed_files(self, tree: str) -> list[str]:
        """The lines of `git ls-tree`, for a commit or a tree."""
        return self._lines("ls-tree", "-r", "-z", tree)

    def ignored_files(self) -> list[str]:
        options = ["--porcelain", "-z", "--no-renames", "--ignore-submodules", "--ignored=matching", "-unormal"]
        lines = self._lines("--no-optional-locks", "status", *options)
        return [line[3:].removesuffix("/") for line in lines if line.startswith("!!")]

    def conflicts(self) -> dict[str, dict[str, str]]:
        """The blob of each stage of each conflicted file, even if it has been staged since."""
        stages: dict[str, dict[str, str]] = {}
        for line in self._lines("ls-files", "-z", "--unmerged", "--resolve-undo"):
            facts, _, path = line.partition("\t")
            _, blob, stage = facts.split()
            stages.setdefault(path, {})[stage] = blob
        return stages

    def blob(self, name: str) -> bytes | None:
        """The content of a blob's id, of `REV:path` or of `:path` in the index; None if there is no such file."""
        return self._reader.blob(name)

    def blob_id(self, path: str) -> str:
        """The id that `git add` would give a working file, after the conversion of line ends and other filters."""
        return self._hasher.line(_quoted(path))

    def converted(self, path: str) -> bytes:
        """The bytes that `git add` would store for a working file. The repository itself is not written to."""
        writer, reader = self._scratch_store
        return reader.blob(writer.line(_quoted(path))) or b""

    @functools.cached_property
    def _scratch_store(self) -> "tuple[_Session, _Session]":
        import shutil
        import tempfile

        folder = tempfile.mkdtemp(prefix="plugin-gen-objects-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        env = self._env | {"GIT_OBJECT_DIRECTORY": folder}
        write = ["-c", "core.safecrlf=false", "hash-object", "-w", "--stdin-paths"]
        return _Session(self.top, write, env), _Session(self.top, ["cat-file", "--batch"], env)

    def merged(self, ours: str, base: str, theirs: str) -> str | None:
        """The three-way merge of a text, or None if it conflicts."""
        with _as_files(text.encode() for text in (ours, base, theirs)) as paths:
            done = _git(self.top, ["merge-file", "--stdout", *paths], self._env)
        return None if done.returncode else done.stdout.decode()

    # The index

    def staged_tree(self) -> str:
        """The id of the tree that a commit would record. It lacks files that were added with --intent-to-add."""
        return self._words("write-tree")[0]

    def changed_paths(self, old: str, new: str) -> list[str]:
        return self._lines("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)

    def waiting_index(self) -> "Repo | None":
        """`git commit PATH` gives hooks a throwaway index, while the real one waits as the lock file."""
        if os.path.basename(self._env.get("GIT_INDEX_FILE", "")).startswith("next-index-"):
            return Repo(self.top, self.git_dir, self.common_dir, self.head, self.git_dir / "index.lock")
        return None

    def stage(self, contents: Mapping[str, bytes | None], modes: Mapping[str, str]) -> None:
        """Put these contents into the index, or remove the paths, whatever the working tree holds."""
        written = {path: data for path, data in contents.items() if data is not None}
        with _as_files(written.values()) as copies:
            blobs = self._words("hash-object", "-w", "--no-filters", "--stdin-paths", stdin="\n".join(copies))
        self.fill_index((modes.get(path, "100644"), blob, path) for path, blob in zip(written, blobs, strict=True))
        if removed := "\0".join(path for path in contents if path not in written):
            self._run("update-index", "--force-remove", "-z", "--stdin", stdin=removed)
        # The new entries have no time stamps, and commands such as `merge --abort` would take them for edited.
        self._run("update-index", "-q", "--unmerged", "--refresh", allow=(0, 1))

    def fill_index(self, entries: Iterable[tuple[str, str, str]]) -> None:
        """Add entries of a mode, a blob's id and a path."""
        lines = "".join(f"{mode} {blob}\t{path}\0" for mode, blob, path in entries)
        self._run("update-index", "-z", "--index-info", stdin=lines)

    def amend_head(self, tree: str) -> None:
        """Give the last commit another tree. Unlike `commit --amend`, this works while `git merge` is finishing."""
        headers, _, message = os.fsdecode(self._run("cat-file", "commit", "HEAD")).partition("\n\n")
        parents = [word for parent in re.findall(r"(?m)^parent (\w+)", headers) for word in ("-p", parent)]
        signing = ["-S"] if "\ngpgsig" in headers else []
        (commit,) = self._words("commit-tree", *signing, *parents, tree, stdin=message)
        self._run("update-ref", "-m", "plugin-gen: regenerate the merge", "HEAD", commit, self.head or "")

    # History

    def find_commit(self, ref: str) -> str | None:
        found = self._words("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}", allow=(0, 1))
        return found[0] if found else None

    def commit(self, ref: str) -> str:
        """The commit that a ref from the user names."""
        if found := self.find_commit(ref):
            return found
        if re.search(r"[~^@]|^HEAD$", ref):
            raise InputError(f'"{ref}" is not a commit in this clone; correct it, or `git fetch --unshallow`')
        remote, _, branch = ref.partition("/")
        fetch = f"{remote} {branch}:refs/remotes/{ref}" if remote in self._words("remote") else f"origin {ref}:{ref}"
        raise InputError(
            f'"{ref}" is not a commit in this clone; correct it, or fetch it with `git fetch {fetch}` '
            "(in GitHub Actions, check out with `fetch-depth: 0`)"
        )

    def recent_commits(self, commit: str, most: int) -> list[str]:
        return self._words("rev-list", f"--max-count={most}", commit)

    def last_commit_to(self, paths: Sequence[str]) -> str | None:
        return next(iter(self._words("rev-list", "-1", "--stdin", stdin="\n".join(["HEAD", "--", *paths]))), None)

    def merge_base(self, one: str, other: str) -> str | None:
        return next(iter(self._words("merge-base", one, other, allow=(0, 1))), None)

    def published_tips(self) -> list[str]:
        """The tags, and the remote branches that the current branch tracks or shares its name with."""
        branch = self._words("symbolic-ref", "-q", "--short", "HEAD", allow=(0, 1))
        upstream = self._words("rev-parse", "-q", "--verify", "@{upstream}", allow=(0, 1, 128))
        return [*self._words("rev-parse", "--tags", *(f"--remotes=*/{name}" for name in branch)), *upstream]

    def changes_to(self, paths: Sequence[str], tips: Sequence[str], known: Sequence[str] = ()) -> Iterator[FileChange]:
        """Each change to these files in the history of `tips` that is not in that of `known`, the newest first."""
        request = "\n".join([*tips, *(f"^{commit}" for commit in known), "--", *paths])
        walk = ["--stdin", "--full-history", "--topo-order", "--no-follow", "--diff-merges=first-parent", "--root"]
        form = ["--format=%H", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-color"]
        fields = (field.lstrip("\n") for field in self._lines("log", *walk, *form, stdin=request))
        commit = ""
        for field in fields:
            if field.startswith(":"):
                blob = field.split()[3]
                yield FileChange(commit, next(fields), blob if blob.strip("0") else None)
            else:
                commit = field

    @functools.cached_property
    def incoming(self) -> list[tuple[str, str]]:
        """The commits that are being brought in, each after its operation: merge, squash, pick or rebase."""
        # During the pre-merge-commit hook there is no MERGE_HEAD yet, but git names each side in a variable.
        found = [("merge", name[8:]) for name in os.environ if re.fullmatch(r"GITHEAD_[0-9a-f]{40,64}", name)]
        files = {"MERGE_HEAD": "merge", "SQUASH_MSG": "squash"}
        for name, operation in (files | {f"rebase-{how}/orig-head": "rebase" for how in ("merge", "apply")}).items():
            text = (self.git_dir / name).read_bytes() if (self.git_dir / name).is_file() else b""
            if commit := re.search(rb"(?m)^(?:commit )?([0-9a-f]{40,64})$", text):
                found.append((operation, commit[1].decode()))
        # REBASE_HEAD can outlive its rebase. With reftable, neither of these is a file.
        picked = "REBASE_HEAD" if "rebase" in dict(found) else "CHERRY_PICK_HEAD"
        if (self.git_dir / picked).exists() or (self.git_dir / "reftable").exists():
            found += [("pick", commit) for commit in [self.find_commit(picked)] if commit]
        return found

    # Other repositories

    def inner(self, path: str) -> "Repo | None":
        """The repository that is checked out in a folder of this one."""
        return open_repo(self.top / path, alone=True) if (self.top / path / ".git").exists() else None

    def clone(self, git_dir: Path) -> "Repo":
        """A repository with the same history and no files. It borrows our objects, and cannot change them."""
        # `git clone --shared` would copy the objects of a shallow clone, and fail on those that a partial one lacks.
        settings = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
        contents = {
            "HEAD": self.head or "ref: refs/heads/main",
            "config": settings if len(self.head or "") == 64 else "",
            "objects/info/alternates": (self.common_dir / "objects").resolve().as_posix(),
            "packed-refs": os.fsdecode(self._run("show-ref", "--tags", allow=(0, 1))),
            "shallow": self.shallow,
        }
        for folder in ("objects/info", "refs"):
            (git_dir / folder).mkdir(parents=True)
        for name, text in contents.items():
            if text:
                (git_dir / name).write_bytes(os.fsencode(text.rstrip("\n") + "\n"))
        return Repo(git_dir.parent, git_dir, git_dir, self.head, git_dir / "index")

    def _run(self, *args: str, stdin: str = "", allow: Sequence[int] = (0,)) -> bytes:
        return _checked(_git(self.top, args, self._env, stdin), allow)

    def _words(self, *args: str, stdin: str = "", allow: Sequence[int] = (0,)) -> list[str]:
        return os.fsdecode(self._run(*args, stdin=stdin, allow=allow)).split()

    def _lines(self, *args: str, stdin: str = "") -> list[str]:
        """The output of a command that is given -z."""
        return os.fsdecode(self._run(*args, stdin=stdin)).split("\0")[:-1]


def open_repo(folder: Path, alone: bool = False) -> Repo | None:
    """The repository that holds the folder, or None if there is none or git is not installed.

    `alone` disregards git's variables, which in a hook name the repository that is being committed to.
    """
    env = _unlocated() if alone else dict(os.environ)
    folder = next(place for place in (folder, *folder.parents) if place.is_dir())
    if "GIT_WORK_TREE" not in env:
        # A hook in a linked worktree has GIT_DIR alone, with which git takes any folder for the top.
        env.pop("GIT_DIR", None)
        if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
            return None
    query = ["rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir", "-q", "--verify", "HEAD"]
    try:
        done = _git(folder, query, env)
    except FileNotFoundError:
        return None
    if b"not a git repository" in done.stderr:
        return None
    top, git_dir, common_dir, *head = os.fsdecode(_checked(done, (0, 1))).removesuffix("\n").split("\n")
    index = Path(git_dir, "index") if alone else None
    return Repo(Path(top), Path(git_dir), folder / common_dir, head[0] if head else None, index)


def require_repo(repo: Repo | None, purpose: str) -> Repo:
    if repo:
        return repo
    raise InputError(f"{purpose} needs a git repository; run `git init` and commit first")


class _Session:
    """A git process that answers one line at a time, so that many small questions cost one start."""

    def __init__(self, folder: Path, args: Sequence[str], env: Mapping[str, str]) -> None:
        self._argv, self._env = ["git", "-C", str(folder), *args], env
        self._lock = threading.RLock()

    @functools.cached_property
    def _process(self) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        process = subprocess.Popen(self._argv, env=self._env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        weakref.finalize(self, process.communicate)
        return process

    def line(self, question: str) -> str:
        with self._lock:
            assert self._process.stdin and self._process.stdout
            with contextlib.suppress(BrokenPipeError):
                os.write(self._process.stdin.fileno(), os.fsencode(question) + b"\n")
            if answer := self._process.stdout.readline():
                return os.fsdecode(answer[:-1])
        raise InputError(f"git cannot read {question}; check that it is readable, and that its filters are installed")

    def blob(self, name: str) -> bytes | None:
        with self._lock:
            # Any other answer, such as `NAME missing`, has no content.
            if "\n" in name or not (header := re.fullmatch(r"\w+ (\w+) (\d+)", self.line(name))):
                return None
            assert self._process.stdout
            data, _ = self._process.stdout.read(int(header[2])), self._process.stdout.read(1)
        return data if header[1] == "blob" else None


def _quoted(path: str) -> str:
    return '"' + re.sub(r'["\\\0-\x1f]', lambda special: f"\\{ord(special[0]):03o}", path) + '"'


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


def _git(
    folder: Path, args: Sequence[str], env: Mapping[str, str], stdin: str = ""
) -> "subprocess.CompletedProcess[bytes]":
    argv = ["git", "--literal-pathspecs", "-C", str(folder), *args]
    env = {**env, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
    try:
        return subprocess.run(argv, env=env, input=os.fsencode(stdin), capture_output=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        raise InputError(f"`git {args[0]}` did not finish in {TIMEOUT} s in {folder}; run it by hand") from None


def _checked(done: "subprocess.CompletedProcess[bytes]", allow: Sequence[int] = (0,)) -> bytes:
    if done.returncode not in allow:
        _, _, _, folder, *args = done.args
        command = next(word for word in args if not word.startswith("-"))
        raise InputError(f"`git {command}` failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return done.stdout
