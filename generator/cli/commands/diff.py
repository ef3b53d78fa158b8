"""`plugin-gen diff`."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from generator import config
from generator.bundle import manifest, naming
from generator.bundle import scan as bundle
from generator.bundle.model import Bundle
from generator.cli import output, report
from generator.contract import changes
from generator.contract.model import CONTRACT, Change, Impact
from generator.core.errors import InputError
from generator.core.marks import is_generated
from generator.pipeline import steps as pipeline
from generator.system import files
from generator.system.cache import Cache
from generator.system.git import Repo, require_repo
from generator.versioning.history import History


def run(args: Namespace) -> int:
    if args.json and args.markdown:
        raise InputError("give either --json or --markdown")
    cache = Cache(enabled=not args.no_cache)
    settings = config.find(Path.cwd(), cache)
    ref = args.ref or "HEAD"
    bundle.manifest_path(settings.folder)
    repo = require_repo(settings.folder, "diff")
    commit = repo.commit(ref)
    with files.locked(settings.home):
        scan, built, _ = pipeline.render(settings, cache, repo=repo)
    then = History(repo, settings.folder, cache).folder_in(commit)
    try:
        found = changes.between(pipeline.in_commit(repo, commit, then), pipeline.in_build(built))
    except changes.MALFORMED:
        raise InputError(f"{CONTRACT} in {ref} is not as gen wrote it; compare with another commit") from None
    found += _authored(repo, commit, then, scan.bundle)
    groups = {impact: [change for change in found if change.impact == impact] for impact in get_args(Impact)}
    groups = {impact: group for impact, group in groups.items() if group}
    if args.json:
        output.as_json({"ref": ref, "changes": [change._asdict() for change in found]})
    elif args.markdown:
        from generator.render.templates import Templates

        print(Templates(settings.overrides).render("diff.md.j2", ref=ref, groups=groups), end="")
    else:
        for impact, group in groups.items():
            output.say(impact, f"bold {report.STYLES[impact]}")
            for change in group:
                output.say(f"  {report.described(change)}")
        if not found:
            output.say(f"no changes since {ref}")
    return 0


def _authored(repo: Repo, commit: str, then: Path, plugin: Bundle) -> Iterator[Change]:
    """Skills, handlers and the rest are text."""
    folder, place, values, authored = plugin.folder, plugin.manifest_path, plugin.manifest, plugin.authored
    prefix = f"{repo.relative(then)}/".removeprefix("./")
    listed = (line.partition("\t") for line in repo.paths("ls-tree", "-r", "-z", commit, "--", prefix or "."))
    modes = {path.removeprefix(prefix): mode.split()[0] for mode, _, path in listed if "\n" not in path}
    # Where the repository is the plugin, other files come and go.
    whole = plugin.rest is not None
    names = sorted(name for name in {*modes, *authored, place} if name in authored or not whole or naming.is_part(name))
    for name, data in zip(names, repo.blobs(f"{commit}:{prefix}{name}" for name in names), strict=True):
        if data is None:
            yield Change("text", "file", name, "added")
        elif name == place:
            if manifest.values(manifest.stored(data)) != values:
                yield Change("text", "file", name, "changed")
        elif name not in authored:
            if not is_generated(name, data) and not (folder / name).exists():
                yield Change("text", "file", name, "removed")
        elif (bundle.file_digest(name, data), modes[name] == "100755") != authored[name]:
            yield Change("text", "file", name, "changed")
