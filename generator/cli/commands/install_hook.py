"""`plugin-gen install-hook`."""

from argparse import Namespace
from pathlib import Path

from generator import config
from generator.cli import output
from generator.core.errors import shown
from generator.pipeline import hook_files
from generator.system.cache import Cache
from generator.system.git import open_repo, require_repo


def run(args: Namespace) -> int:
    root = config.find(Path.cwd(), Cache()).root
    repo = require_repo(open_repo(root), "a hook")
    if hook_files.write_shared(repo, root):
        output.say(f"wrote {shown(repo.top / hook_files.FOLDER)}/; commit it, and run install-hook once in each clone")
    hook = hook_files.switch_on(repo, root)
    output.say(f"the hook is on: {shown(hook)} regenerates the plugin with each commit", "green")
    for notice in hook_files.uncovered_merges(repo):
        output.notice(notice)
    return 0
