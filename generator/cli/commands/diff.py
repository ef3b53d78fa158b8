"""`plugin-gen diff`."""

from argparse import Namespace
from pathlib import Path
from typing import get_args

from generator import config
from generator.cli import output, report
from generator.contract import changes
from generator.contract.model import CONTRACT, Impact
from generator.core.errors import InputError
from generator.pipeline import comparison, content
from generator.system import files
from generator.system.cache import Cache
from generator.system.git import require_repo


def run(args: Namespace) -> int:
    if args.json and args.markdown:
        raise InputError("give either --json or --markdown")
    cache = Cache(enabled=not args.no_cache)
    project, ref = config.find(Path.cwd(), cache), args.ref or "HEAD"
    with files.locked(project.root):
        run = content.start(project, cache)
        repo = require_repo(run.tree.repo, "diff")
        commit = repo.commit(ref)
        (planned,) = content.contents(run, output.progress)
    try:
        found = comparison.between(comparison.Archive(run, repo, [planned]).scan_at(planned.scan, commit), planned)
    except changes.MALFORMED:
        raise InputError(f"{CONTRACT} in {ref} is not as gen wrote it; compare with another commit") from None
    groups = {impact: [change for change in found if change.impact == impact] for impact in get_args(Impact)}
    groups = {impact: group for impact, group in groups.items() if group}
    if args.json:
        output.as_json({"ref": ref, "changes": [change._asdict() for change in found]})
    elif args.markdown:
        from generator.render.templates import Templates

        print(Templates(content.templates(run, planned.plugin)).render("diff.md.j2", ref=ref, groups=groups), end="")
    else:
        for impact, group in groups.items():
            output.say(impact, f"bold {report.STYLES[impact]}")
            for change in group:
                output.say(f"  {report.described(change)}")
        if not found:
            output.say(f"no changes since {ref}")
    return 0
