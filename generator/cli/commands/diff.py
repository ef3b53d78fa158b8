"""`plugin-gen diff`."""

from argparse import Namespace
from pathlib import Path

from generator import config
from generator.cli import change_report, output
from generator.cli.change_report import Section
from generator.contract import changes
from generator.contract.model import CONTRACT, Change
from generator.core.errors import InputError
from generator.pipeline import comparison, content
from generator.system import files
from generator.system.cache import Cache
from generator.system.git import require_repo


def run(args: Namespace) -> int:
    change_report.refuse_two_formats(args)
    cache = Cache(enabled=not args.no_cache)
    project, ref = config.find(Path.cwd(), cache), args.ref or "HEAD"
    with files.locked(project.root):
        run = content.start(project, cache)
        repo = require_repo(run.tree.repo, "diff")
        commit = repo.commit(ref)
        scanned, _ = content.scans(run, args.plugin)
        contents = content.contents(run, scanned, output.progress)
    archive = comparison.Archive(run, repo, contents)
    try:
        listed = [
            (found.name or one.scan.bundle.name, comparison.between(archive.scan_at(one.scan, commit), one))
            for (found, _), one in zip(scanned, contents, strict=True)
        ]
    except changes.MALFORMED:
        raise InputError(f"{CONTRACT} in {ref} is not as gen wrote it; compare with another commit") from None
    if project.marketplace and not args.plugin:
        gone = archive.names_at(project, commit) - {entry.name for found, _ in scanned for entry in found.entries}
        listed += [(name, [Change("breaking", "plugin", name, "removed")]) for name in sorted(gone)]
    sections = [Section(name if project.marketplace else "", found) for name, found in listed if found]
    if args.json:
        rows = [({"plugin": name} if name else {}) | change._asdict() for name, found in sections for change in found]
        output.as_json({"ref": ref, "changes": rows})
    elif args.markdown:
        print(change_report.markdown(run, sections, ref), end="")
    elif sections:
        change_report.show(sections)
    else:
        output.say(f"no changes since {ref}")
    return 0
