"""Looks at a project for `init`: what it is called, what it offers, and whether it has a plugin already.

Nothing is run here. Each language is a module with two functions: `members` lists the folders of a workspace, and
`package` reads the manifest in one folder.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.cli.discovery import go, node, plugins, python, rust
from generator.cli.discovery.model import Listing, Package, is_for_development
from generator.config import OWN_FILE, McpSource
from generator.core.errors import InputError, Message
from generator.system.git import open_repo

_MANIFESTS = (*python.MANIFESTS, "package.json", "go.mod", "Cargo.toml")
_SIGNS = (OWN_FILE, *_MANIFESTS, "manage.py", ".claude-plugin", ".git")
_INSTALLER = r"(?:uv pip|uv tool|uv|pipx|pip3?|npm|pnpm|yarn(?: global)?|cargo) (?:install|add|i)"
_FLAGS = r"(?: --?[\w-]+)*"
_GAP = r"""[\s"',:\[]+"""  # a server's README gives its command as JSON
_GENERIC_NAMES = ("cli", "app", "root", "monorepo", "workspace")


class Findings(NamedTuple):
    name: str
    description: str | None
    author: str | None
    plugin: str | None
    """The folder of a plugin that is already there."""
    servers: Sequence[McpSource]
    """Those that this plugin starts."""
    packages: Sequence[Package]
    unread: Sequence[str]
    """The folders of further projects, which belong to no workspace."""
    readme: str


def root_above(start: Path) -> Path:
    """Returns the nearest folder that looks like a project's top, or else `start`."""
    repo = open_repo(start)
    folders = [start, *(parent for parent in start.parents if repo and parent.is_relative_to(repo.top))]
    return next((folder for folder in folders if any((folder / sign).exists() for sign in _SIGNS)), start)


def look(root: Path) -> Findings:
    listing, repo, plugin = Listing(root), open_repo(root), plugins.folder(root)
    readme = _readme(listing, ".")
    packages = [
        package._replace(published=_published(package, f"{_readme(listing, package.folder)}\n{readme}"))
        for package in _without_own_tools(list(_packages(listing)), root, readme)
    ]
    # A package.json beside a Go or Rust program is often there only for a formatter.
    offering = [package for package in packages if package.programs or package.libraries]
    at_top = [package for package in (*offering, *packages) if package.folder == "."]
    speakers = [*at_top, *offering] if len(offering) == 1 else at_top
    names = [package.name.rpartition("/")[2] for package in at_top if package.name]
    names = [name for name in names if name not in _GENERIC_NAMES]
    programs = [program.name for package in packages for program in package.programs if program.installable]
    return Findings(
        name=next(iter(names), programs[0] if len(programs) == 1 else root.name),
        description=next((package.description for package in speakers if package.description), _opening(readme)),
        author=next((package.author for package in speakers if package.author), None)
        or (repo.setting("user.name") if repo else None),
        plugin=plugin,
        servers=list(plugins.servers(root, plugin)) if plugin else [],
        packages=packages,
        unread=_unread(listing, packages),
        readme=readme,
    )


def mentions(text: str, words: str) -> int:
    """Returns how often a text has these words, other than as part of a longer name."""
    return len(re.findall(rf"(?<![\w-]){re.escape(words)}(?![\w-])", text))


def _readme(listing: Listing, folder: str) -> str:
    prefix = re.escape(f"{folder}/".removeprefix("./"))
    return "\n".join(map(listing.text, listing.matching(rf"(?i){prefix}readme(\.(md|rst|txt|markdown))?")))


def _opening(readme: str) -> str | None:
    """Returns the first sentence of prose in a README, without its markup."""
    for paragraph in re.split(r"\n\s*\n", re.sub(r"(?ms)^```.*?^```|^#[^\n]*", "", readme))[:8]:
        text = " ".join(re.sub(r"(?<!!)\[([^][]*)\]\([^)]*\)|[`*]", r"\1", paragraph).split())
        if sentence := re.match(r"\w[^<>\[\]|=]{10,200}?\.(?= |$)", text):
            return sentence[0]
    return None


def _unread(listing: Listing, packages: Sequence[Package]) -> list[str]:
    manifests = listing.matching(rf"([^/.][^/]*/){{1,2}}({'|'.join(map(re.escape, _MANIFESTS))})")
    folders = {posixpath.dirname(path) for path in manifests} - {package.folder for package in packages}
    return sorted(folder for folder in folders if not is_for_development(folder))


def _published(package: Package, readme: str) -> str | None:
    """Returns the command that installs the package from a registry, if the README shows that it is in one."""
    if not package.name:
        return None
    name = re.sub(r"\\?[-_]", "[-_]", re.escape(package.name))
    either = "|".join([name, *(re.escape(program.name) for program in package.programs)])
    end = r"(?:@latest)?(?![\w/@-]|\.\w)"
    # A program's own dependencies are often an extra.
    extra = re.search(rf"""(?i)\b{_INSTALLER}{_FLAGS} (["']?){name}\[(?:cli|console|cmd)\]\1""", readme)
    if extra and package.programs:
        return extra[0]
    for installer in (
        rf"{_INSTALLER}{_FLAGS} {name}",
        rf"go install [\w./-]+/(?:{either})",
        rf"brew install (?:{either})",
    ):
        if command := re.search(rf"(?i)\b{installer}{end}", readme):
            return command[0]
    runner = re.search(rf"\b(npx|uvx)(?:{_GAP}(?:args|--?[\w-]+))*{_GAP}{name}{end}", readme)
    return runner and f"{'npm install --global' if runner[1] == 'npx' else 'uv tool install'} {package.name}"


def _packages(listing: Listing) -> Iterator[Package]:
    for language in (python, rust, go, node):
        yield language.package(listing, ".")
        for folder in language.members(listing):
            try:
                yield language.package(listing, folder)
            except InputError as error:  # one broken member is no reason to leave out the others
                yield Package(folder, notices=error.messages)


def _without_own_tools(packages: list[Package], root: Path, readme: str) -> list[Package]:
    """Returns the packages without the programs that only their developers run, unless there are no others."""
    names = {root.name, *(package.name for package in packages if package.folder == ".")}
    offered = {
        program.name
        for package in packages
        for program in package.programs
        if program.public or program.name in names or mentions(readme, program.name)
    }
    if not offered:
        return packages
    cause = "is not in the README, so it is taken for a tool of the developers; add a table if users run it"
    return [
        package._replace(
            programs=[program for program in package.programs if program.name in offered],
            notices=[
                *package.notices,
                *(Message(None, f"`{one.name}` {cause}") for one in package.programs if one.name not in offered),
            ],
        )
        for package in packages
    ]
