"""Asks a program for the help of each of its verbs, within limits, and without running any."""

import shlex
import time
from collections.abc import Callable, Sequence

from generator.core.errors import SourceError
from generator.sources import helptext, running
from generator.sources.cli.help_reader import dialects, page
from generator.sources.cli.help_reader.dialects import PHRASE, VERB
from generator.sources.cli.help_reader.page import Entry, Page, Path
from generator.sources.cli.help_reader.program import Pages
from generator.sources.workspace import Workspace

MAX_DEPTH = 8
MAX_VERBS = 5000
TIMEOUTS_IN_ALL = 20
"""How many times the source's `timeout` the whole walk may take."""

# A narrow terminal makes frameworks break or cut long flags, and hundreds of helps are not use to be reported.
_VARIABLES = {"COLUMNS": "500", "DO_NOT_TRACK": "1"}


class Walk:
    """Reads the first help at once. `program` is the command that starts the program."""

    def __init__(self, workspace: Workspace, program: Sequence[str], name: str, flag: str = "--help") -> None:
        self._workspace, self._program, self._names = workspace, program, [name, *program]
        self._deadline = time.monotonic() + TIMEOUTS_IN_ALL * workspace.source.execution.timeout
        self._flag = flag
        self._code, text = self._first([flag])
        self.dialect = dialects.detect(text)
        if self.dialect.listing:
            self._code, text = self._first(self.dialect.listing)
        self.texts: dict[Path, str] = {(): text}
        self._pages: dict[Path, Page] = {(): page.read(text, (), self._names, self.dialect)}
        self._problems: list[str] = []

    def verbs(self, is_excluded: Callable[[Path], bool]) -> Pages:
        """Returns every page. A verb that is excluded is not asked."""
        entries: dict[Path, Entry] = {}
        listed = self._pages[()].entries
        while listed:
            level = {entry.path: entry for entry in listed if entry.path not in entries and entry.path[-1] != "help"}
            entries |= level
            if len(entries) > MAX_VERBS or any(len(path) > MAX_DEPTH for path in level):
                limit = f"lists more than the limit of {MAX_VERBS} verbs of {MAX_DEPTH} words"
                raise self._failure(f"{limit}; leave some out with `exclude`")
            asked = [entry for entry in level.values() if not is_excluded(entry.path)]
            answers = running.side_by_side(self._page, asked)
            pages = {entry.path: answer for entry, answer in zip(asked, answers, strict=True) if answer}
            self._pages |= pages
            self._report([entry for entry in asked if entry.path not in pages])
            entries = {path: one for path, one in entries.items() if one.is_certain or path in self._pages}
            listed = [entry for answer in pages.values() for entry in answer.entries if not self.dialect.listing]
        for path, read in self._pages.items():
            self._problems += (
                f'"{line[:100]}" in the help of `{self._shown(path)}` was not read' for line in read.unread
            )
        return Pages(self.dialect, self._pages, entries, self._problems)

    def _report(self, unanswered: list[Entry]) -> None:
        invitation = f"Run `{self._names[0]} COMMAND --help` for more"
        remedy = "" if self.dialect.requests else f'; asking might run them, unless its help says "{invitation}"'
        for is_certain, outcome in (
            (True, f"only what their group lists is known{remedy}"),
            (False, "they are not taken for verbs"),
        ):
            if words := [f'"{" ".join(entry.path)}"' for entry in unanswered if entry.is_certain == is_certain]:
                more = f" and {len(words) - 5} more" if len(words) > 5 else ""
                self._problems.append(f"no help of their own was read for {', '.join(words[:5])}{more}, so {outcome}")

    def _page(self, entry: Entry) -> Page | None:
        """Returns the verb's own page, or None if the program may not be asked, or answers with anything else."""
        path = entry.path
        words = {VERB: list(path), PHRASE: [" ".join(path)], "--help": [self._flag]}
        for request in self.dialect.requests:
            if time.monotonic() > self._deadline:
                cause = f"took more than {TIMEOUTS_IN_ALL} times its `timeout` to print the help of its verbs"
                raise self._failure(f"{cause}; raise that, or leave some out with `exclude`")
            argv = [*self._program, *(word for part in request for word in words.get(part, [part]))]
            ran = running.run(self._workspace, argv, _VARIABLES)
            text = helptext.chosen(*ran) if ran.code in (0, self._code) else None
            if text is None and entry.is_certain and helptext.is_crash(ran.stdout + ran.stderr):
                # To go on without its flags would call them removed.
                cause = f'crashed; repair it, or add "{" ".join(path)}" to `exclude`'
                raise running.failure(self._workspace, argv, cause, ran.stderr or ran.stdout)
            if text is not None:
                text = helptext.normalised(text)
                answer = page.read(text, path, self._names, self.dialect)
                above = (self._pages.get(path[:depth]) for depth in range(len(path)))
                is_repeat = text == self.texts[()] or any(
                    one and one.entries and one.structure == answer.structure for one in above
                )
                if (answer.patterns or answer.options or answer.entries) and not is_repeat:
                    self.texts[path] = text
                    return answer
        return None

    def _first(self, arguments: Sequence[str]) -> tuple[int, str]:
        argv = [*self._program, *arguments]
        ran = running.run(self._workspace, argv, _VARIABLES)
        if text := helptext.chosen(*ran):
            return ran.code, helptext.normalised(text)
        cause = f"exited {ran.code} without printing its help; run it by hand to see why"
        raise running.failure(self._workspace, argv, cause, ran.stderr or ran.stdout)

    def _shown(self, path: Path) -> str:
        return shlex.join([*self._program, *path])

    def _failure(self, cause: str) -> SourceError:
        return running.failure(self._workspace, self._program, cause)
