"""Checks the verbs and flags of a command against its program."""

import re
from collections.abc import Iterator, Sequence

from generator.mentions.model import Unknown
from generator.mentions.shell import Word
from generator.runtime.verbs import Command, Option, Program

_PREFIX = re.compile(r"\w+=.*|sudo|time|exec|env|nohup|xargs|if|then|else|do|while|until|!|uvx|npx|bunx", re.DOTALL)
_RUNNERS = {("uv", "run"), ("poetry", "run"), ("pdm", "run"), ("pipx", "run"), ("pnpm", "exec")}
_RUNNERS |= {("python", "-m"), ("python3", "-m")}
_VERB = re.compile(r"[a-z][a-z0-9]*([-_:][a-z0-9]+)*")
_FLAG = re.compile(r"--?[A-Za-z][A-Za-z0-9]*([-_.][A-Za-z0-9]+)*")
# Frameworks supply these, and readers leave them out of the contract.
_BUILT_IN_FLAGS = {"--help", "-h", "--version", "-V", "--install-completion", "--show-completion"}
_BUILT_IN_VERBS = {"help", "version", "completion"}
_PLACEHOLDERS = {"verb", "command", "subcommand", "cmd", "foo", "bar", "xxx", "flag", "flags", "option", "options"}
_PASSED_ON = re.compile(r"(?i)(^|[^a-z])(args?|argv|arguments?|command|cmd|rest|extra|options|flags|params)$")
# One of these among the first words makes a line a sentence, or a program's output.
_PROSE = re.compile(
    r"is|are|was|were|has|have|had|does|did|will|would|can|cannot|could|may|must|should|needs|requires|uses|the|an"
    r"|and|or|not|of|to|for|with|from|in|on|by|at|that|which|it|its|your|v\d.*|\w+[,:]"
)


class Checker:
    def __init__(self, program: Program, is_complete: bool, open_groups: Sequence[str]) -> None:
        """`program` includes what is hidden or excluded. A program that was read from its help may have more still.

        `open_groups` take words that they do not list, such as aliases.
        """
        self._program, self._is_complete, self._open_groups = program, is_complete, open_groups
        self._under: dict[tuple[str, ...], list[Command]] = {(): []}
        for command in program.commands:
            for depth in range(len(command.path) + 1):
                self._under.setdefault(tuple(command.path[:depth]), []).append(command)

    def unknown(self, words: Sequence[Word]) -> Iterator[Unknown]:
        """Yields what is wrong with a command, if it starts this program. It stops where a word could mean anything."""
        rest = self._arguments(words)
        path: tuple[str, ...] = ()
        values = 0  # the positionals that were given since the last word of the path
        while rest:
            word = rest.pop(0)
            text = word.text.lstrip("[")
            commands = self._under[path]
            own = next((command for command in commands if len(command.path) == len(path)), None)
            verbs = self._verbs(path)
            if text.startswith("--") and not text[2:3].isalnum():
                return
            if text.startswith("-") and len(text) > 1:
                flag = re.split(r"[]=|[]", text)[0]
                options = [option for command in commands for option in command.options]
                option, has_value = self._option(flag, options)
                if not option and self._is_flag(flag):
                    yield self._unknown_flag(word.line, flag, path, own, options)
                if not option and verbs:
                    return  # the next word may be its value or a verb
                if option and (option.nargs == "..." or (verbs and not self._goes_before_verb(option, path))):
                    return  # the rest is passed on, or the group has a default verb
                if option and option.takes_value and not has_value and "=" not in text:
                    if verbs and isinstance(option.nargs, str):
                        return
                    del rest[: option.nargs if isinstance(option.nargs, int) else int(option.nargs is None)]
            elif verb := verbs.get(word.text) or self._abbreviated(word.text, verbs):
                if word.text not in verbs:
                    yield self._unknown_verb(word, path, verbs, is_certain=False)
                path, values = (*path, verb), 0
            elif verbs:
                if values < max(sum(p.depth == len(path) for p in command.positionals) for command in commands):
                    values += 1  # the group's own positional
                    continue
                if _VERB.fullmatch(text) and word.text == text and text not in _PLACEHOLDERS:
                    is_prose = any(_PROSE.fullmatch(one.text) for one in [word, *rest[:2]])
                    has_flags = any(_FLAG.match(one.text) for one in rest)
                    could_be_other = bool(own and own.positionals) or text in _BUILT_IN_VERBS
                    yield self._unknown_verb(word, path, verbs, not could_be_other and (has_flags or not is_prose))
                return
            elif own and any(positional.nargs == "..." for positional in own.positionals[: values + 2]):
                return
            elif word.text in {"-", "\u2013", "\u2014", "\u2192"} and not (own and own.positionals):
                return  # a description follows
            else:
                values += 1

    def _arguments(self, words: Sequence[Word]) -> list[Word]:
        """Returns the words after the program's name, or none if the command starts another program."""
        texts = [word.text for word in words]
        run, start = self._program.run, 0
        while start < len(texts):
            if run and texts[start : start + len(run)] == run:
                return list(words[start + len(run) :])
            if re.sub(r"^(\./|.*/bin/)", "", texts[start].replace('"', "")) == self._program.name:
                return list(words[start + 1 :])
            if tuple(texts[start : start + 2]) in _RUNNERS:
                start += 2
            elif _PREFIX.fullmatch(texts[start]):
                start += 1
            else:
                break
        return []

    def _verbs(self, path: tuple[str, ...]) -> dict[str, str]:
        """Returns the true word for each word that may follow a path."""
        below = [command for command in self._under[path] if len(command.path) > len(path)]
        aliases = {alias: c.path[-1] for c in below if len(c.path) == len(path) + 1 for alias in c.aliases}
        return aliases | {command.path[len(path)]: command.path[len(path)] for command in below}

    def _abbreviated(self, word: str, verbs: dict[str, str]) -> str | None:
        longer = {verb for spelling, verb in verbs.items() if spelling.startswith(word)}
        return longer.pop() if len(longer) == 1 and self._program.syntax != "argparse" else None

    def _option(self, flag: str, options: Sequence[Option]) -> tuple[Option | None, bool]:
        """Returns the option that a flag sets, and whether its value is attached, as in -n5."""
        by_spelling = {word: option for option in options for word in (*option.spellings, *option.negations)}
        if flag in by_spelling:
            return by_spelling[flag], False
        if flag.startswith("--"):
            longer = (option for word, option in by_spelling.items() if word.startswith(flag))
            return (None if self._program.syntax == "click" else next(longer, None)), False
        option = None
        for place, letter in enumerate(flag[1:], 2):
            option = by_spelling.get(f"-{letter}")
            if not option or option.takes_value:
                return option, place < len(flag)
        return option, False

    def _is_flag(self, flag: str) -> bool:
        is_placeholder = flag.lstrip("-").lower() in _PLACEHOLDERS or (flag.startswith("--") and flag.isupper())
        return bool(_FLAG.fullmatch(flag)) and not is_placeholder

    def _goes_before_verb(self, option: Option, path: tuple[str, ...]) -> bool:
        """A spec need not say where its shared options go, so one that every verb has may come first."""
        has_it = (any(one.flag == option.flag for one in command.options) for command in self._under[path])
        return (option.depth is not None and option.depth <= len(path)) or all(has_it)

    def _unknown_flag(
        self, line: int, flag: str, path: tuple[str, ...], own: Command | None, options: Sequence[Option]
    ) -> Unknown:
        passes_on = own and any(p.nargs == "..." or (p.multiple and _PASSED_ON.search(p.name)) for p in own.positionals)
        flags = {word for option in options if not option.hidden for word in (option.flag, option.negation) if word}
        cause = f'{" ".join([self._program.name, *path])} has no flag "{flag}"'
        return Unknown(line, flag, cause, flags, self._is_complete and not passes_on and flag not in _BUILT_IN_FLAGS)

    def _unknown_verb(self, word: Word, path: tuple[str, ...], verbs: dict[str, str], is_certain: bool) -> Unknown:
        shown = {verb for verb in verbs.values() if not all(c.hidden for c in self._under[(*path, verb)])}
        cause = f'{" ".join([self._program.name, *path])} has no verb "{word.text}"'
        is_closed = self._is_complete and " ".join(path) not in self._open_groups
        return Unknown(word.line, word.text, cause, shown, is_closed and is_certain)
