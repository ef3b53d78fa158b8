"""Keeps the hook from publishing a difference between machines as if it were a change to the project.

Two teammates with different versions of a library, or of plugin-gen, would otherwise move the version back and forth
with every commit. `plugin-gen gen` always publishes what it reads: running it is how one chooses this machine's result.
"""

import contextlib
import functools
import json
import re
from collections.abc import Callable, Iterator, Sequence

from generator import __version__, config
from generator.config import label
from generator.contract.model import CONTRACT, Files
from generator.core import globs
from generator.core.errors import Failure, Message
from generator.core.values import Json, fingerprint, sha256, table_at
from generator.pipeline.comparison import Archive, files_of
from generator.pipeline.content import Content, Run, assemble
from generator.sources import dependencies, reading
from generator.sources.kind import kind
from generator.sources.reading import Reading
from generator.sources.workspace import Checkouts
from generator.versioning import version

# A commit that changes one of these is meant to change the environment.
_DECLARATIONS = (
    r"\.lock$|-lock\.\w+$|requirements[^/]*\.(txt|in)$|(pyproject\.toml|setup\.(py|cfg)|package\.json|go\.mod)$"
)
_ADOPT = "To publish this machine's result, run `plugin-gen` and commit what it writes"


def without_drift(run: Run, content: Content, archive: Archive, changed: Sequence[str]) -> Content:
    """The content, with what the plugin already says in place of whatever only this machine has changed."""
    published = files_of(content.scan)
    planned, committed = _summaries(content.file), _summaries(published)
    differing = [one for one in content.readings if planned(one) != committed(one)]
    kept = {}
    for one in differing:
        entry = table_at(_contract(published), one.source.kind).get(one.source.name)
        if entry and _has_drifted(run, content, one, committed(one), archive, changed):
            with contextlib.suppress(LookupError, TypeError, AttributeError):  # the contract was edited by hand
                if result := kind(one.source.kind).published(entry, content.scan.bundle):
                    kept[label(one.source)] = one._replace(digest=fingerprint(result), result=result.copy)
    notices = list(unsettled(run, content)) if kept else []
    for name in kept:
        cause = (
            "its result differs from the committed one, though none of its files changed, so the environment differs"
        )
        notices.append(Message(run.project.file, f"{name}: {cause}; nothing was published for it. {_ADOPT}"))
    if kept:
        readings = [kept.get(label(one.source), one) for one in content.readings]
        content = assemble(run, content.plugin, content.scan, readings)
    if content.regenerated and len(kept) == len(differing) and (other := _other_generator(run, content, changed)):
        content = _as_it_stands(content)
        cause = f"plugin-gen {other} wrote the generated files, so the environment differs, and they were left alone"
        notices.append(Message(None, f"{cause}. {'Upgrade plugin-gen' if newer_generator(content) else _ADOPT}"))
    return content._replace(withheld=notices)


def remember(run: Run, content: Content) -> None:
    """Note which files gave each new result here, as evidence that this machine agrees with it."""
    summary = _summaries(content.file)
    for one in content.readings:
        if not one.cached and run.cache.enabled:
            run.cache.store(_agreement(one, summary(one)), _files_state(one))


def unsettled(run: Run, content: Content) -> Iterator[Message]:
    """Notices for the sources that print what each commit changes."""
    number, head = content.scan.record.version, run.code.repo and run.code.repo.head
    marks = {rf"(?<![\d.]){re.escape(number)}(?!\.?\d)": f"the plugin's version, {number}"}
    marks |= {head[:7]: "the id of the last commit"} if head else {}
    for one in content.readings:
        printed = json.dumps(one.result()) if one.source.kind != "api" else ""
        for what in (what for pattern, what in marks.items() if re.search(pattern, printed)):
            cause = (
                f"its output holds {what}. If it follows that, the plugin can never settle; leave it out of the help"
            )
            yield Message(run.project.file, f"{label(one.source)}: {cause}")


def newer_generator(content: Content) -> str | None:
    """The version of the plugin-gen that wrote the plugin's files, if it is above ours."""
    from generator.contract.document import generator_of

    number = generator_of(files_of(content.scan)(CONTRACT)).partition("+")[0]
    return number if number != __version__ and version.is_above(number, [__version__]) else None


def _has_drifted(
    run: Run, content: Content, one: Reading, published: str, archive: Archive, changed: Sequence[str]
) -> bool:
    """Whether this machine gives the same result for the commit at which the published one was made."""
    source = one.source
    if all(dependency.kind in ("file", "files") for dependency in one.dependencies) and one.cacheable:
        return False  # it reads the project's files and nothing else
    states = dependencies.States(run.code, ())
    tests: list[Callable[[str], object]] = [re.compile(_DECLARATIONS).search, *map(states.covers, one.dependencies)]
    # What a server at a URL, a built program or a command without `inputs` is made from cannot be told.
    if source.execution.uses or not one.cacheable:
        own = {content.scan.path(path) for path in content.scan.bundle.authored if path.endswith(".md")}
        tests.append(lambda path: not (dependencies.is_prose(path) or path in own))
    if any(test(path) for test in tests for path in changed):
        return False
    # A rebase or a cherry-pick runs no hook, and can commit a result beside files that no longer give it.
    if run.cache.load(_agreement(one, published)) not in (None, _files_state(one)):
        return False
    generated = [
        content.scan.path(path) for path in content.scan.bundle.generated if path not in content.built.manifests
    ]
    commit = archive.repo.last_commit_to(generated)
    old = commit and archive.scan_at(content.scan, commit)
    if not commit or not old or _summaries(files_of(old))(one) != published:
        return False
    tree = archive.documents(commit).tree
    with contextlib.suppress(Failure), Checkouts(run.project, tree, run.cache, old.written) as checkouts:
        project = config.nearest(run.project.root, run.cache, lambda file: tree.get(tree.relative(file)))
        if project and any(source in one.sources for one in (project.plugin, *project.plugins.values())):
            return reading.read_all([(content.plugin, source)], checkouts, None)[0].digest == one.digest
    return False


def _other_generator(run: Run, content: Content, changed: Sequence[str]) -> str | None:
    """The plugin-gen that wrote the files, if that is another and no older, and the commit leaves them alone."""
    from generator.contract.document import generator_of, this_generator

    places = [run.project.file, *([run.project.root / content.plugin.templates] if content.plugin.templates else [])]
    is_input = globs.matcher(run.tree.relative(place) for place in places)
    shipped = {
        content.scan.holder.file,
        *map(content.scan.path, (*content.inventory.files, *content.scan.bundle.generated)),
    }
    if any(is_input(path) or path in shipped for path in changed):
        return None
    other = generator_of(files_of(content.scan)(CONTRACT))
    return other if other != this_generator() and not version.is_above(__version__, [other]) else None


def _as_it_stands(content: Content) -> Content:
    from generator.bundle import manifest
    from generator.contract import changes

    bundle = content.scan.bundle
    paths = [path for path in content.built.manifests if path in bundle.generated]
    manifests = {path: manifest.stored(bundle.read(path)) for path in paths}
    manifests = {path: {k: v for k, v in values.items() if k != "version"} for path, values in manifests.items()}
    files = {path: bundle.text(path) for path in bundle.generated if path not in manifests}
    structure = content.scan.record.structure or changes.structure(changes.contract_in(files_of(content.scan)))
    return content._replace(
        built=content.built._replace(
            files=files, manifests=manifests, digests=dict(bundle.generated), structure=structure
        )
    )


def _contract(files: Files) -> Json:
    with contextlib.suppress(ValueError):
        return table_at(json.loads(files(CONTRACT) or b""))
    return {}


def _summaries(files: Files) -> Callable[[Reading], str]:
    """Returns a function that gives the hash of all that a plugin's files say about one source."""
    contract = functools.cache(lambda: _contract(files))

    def summary(one: Reading) -> str:
        entry = table_at(contract(), one.source.kind, one.source.name)
        symbols = files(entry["symbols"]) if isinstance(entry.get("symbols"), str) else None
        return fingerprint([entry, symbols and sha256(symbols)])

    return summary


def _agreement(one: Reading, summary: str) -> object:
    installed = sorted(item for item in one.dependencies.items() if item[0].kind == "installed")
    return ["agreed", one.setup, installed, summary]


def _files_state(one: Reading) -> str:
    return fingerprint(sorted(item for item in one.dependencies.items() if item[0].kind in ("file", "files")))
