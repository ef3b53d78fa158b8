"""`plugin-gen hook`, which the files that install-hook writes run."""

from argparse import Namespace
from pathlib import Path

from generator.cli import output, report
from generator.core.errors import InputError, Refused
from generator.pipeline import commit, hook_files, steps
from generator.system.cache import Cache
from generator.system.git import open_repo, require_repo


def run(args: Namespace) -> int:
    if args.name == "post-merge":
        commit.finish_merge(require_repo(open_repo(Path.cwd()), "a hook"))
        return 0
    for gone in (folder for folder in args.project if not Path(folder).is_dir()):
        remedy = "take it off the last line, or run `plugin-gen install-hook` where it is now"
        raise InputError(f"{hook_files.SHARED} names the project {gone}, which has gone; {remedy}")
    folders = [Path(folder).absolute() for folder in args.project]
    outcome = commit.describe(folders, Cache(), steps.Options(progress=output.progress), "git")
    for notice in outcome.notices:
        output.notice(notice)
    for plan in outcome.plans:
        for text, style in report.generated(plan):
            output.say(text, style)
    if args.name == "pre-merge-commit":
        repo = require_repo(open_repo(Path.cwd()), "a hook")
        if commit.prepare_merge(repo, outcome) and not hook_files.is_on(repo, "post-merge"):
            raise Refused("the plugin was regenerated and staged; run `git commit` to finish the merge")
    return 0
