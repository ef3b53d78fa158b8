"""Takes one machine's paths and secrets out of a program's output, even where it wrapped them."""

import os
import re
import socket
from collections.abc import Callable, Mapping

_BREAK = r"(?:[ │]{0,80}\n[ │]{0,80})?"
# An entry of a help text: a line, and those that hang under it.
_ENTRY = r"(?m)^.*(?:\n {8,}[^\s-].*)+"
_WIDTH = 78


def scrubber(names: Mapping[str, str]) -> Callable[[str], str]:
    """Replaces each key with its value."""
    values = sorted((value for value, name in names.items() if len(value) > 1 and value != name), key=len, reverse=True)
    squeezed = {"".join(value.split()): names[value] for value in values}
    stand_ins = _identity()
    # A host or a user may be named by an ordinary word, so such a name counts only where a value is expected.
    context = r"(?i:defaults?(?: to| is|:|=)?\s+['\"]?|@|://)"
    identity = rf"({context}|\b(?=[\w.-]*[\d.-][\w]))({'|'.join(map(re.escape, stand_ins))})(?![\w-])"

    def scrub(text: str) -> str:
        text = re.sub(identity, lambda found: found[1] + stand_ins[found[2]], text) if stand_ins else text
        flat = re.sub(r"[\s│]+", "", text)
        if not (present := [value for value in values if "".join(value.split()) in flat]):
            return text
        pattern = re.compile("|".join(map(_wrapped, present)))
        # Where an entry was wrapped depends on the length of what is taken out, so it becomes one line.
        text = re.sub(_ENTRY, lambda entry: _unwrapped(entry[0], pattern), text)
        return pattern.sub(lambda found: squeezed[re.sub(r"[\s│]+", "", found[0])], text)

    return scrub


def _identity() -> dict[str, str]:
    """The names of this host and this user, unless every machine has them, and what stands for each."""
    host = socket.gethostname()
    names = {host: "$HOSTNAME", host.partition(".")[0]: "$HOSTNAME", os.environ.get("USER", ""): "$USER"}
    return {name: stand_in for name, stand_in in names.items() if len(name) > 1 and name not in ("localhost", "root")}


def _wrapped(value: str) -> str:
    spelled = r"[\s│]+".join(_BREAK.join(map(re.escape, word)) for word in value.split())
    # A path counts only whole: /app is not in /application or in /srv/app.
    return rf"(?<![\w.~-]){spelled}(?![\w-])" if os.path.isabs(value) else spelled


def _unwrapped(entry: str, pattern: "re.Pattern[str]") -> str:
    if not pattern.search(entry):
        return entry
    first, *rest = entry.split("\n")
    text, previous = first, first
    for line in rest:
        word = text[-_WIDTH:].rpartition(" ")[2] + line.split()[0]
        # textwrap breaks after a hyphen, and inside a word only when it is longer than a line.
        room = _WIDTH - (len(line) - len(line.lstrip()))
        inside = re.search(r"\w-$", previous) or (len(previous) >= _WIDTH and len(word) > room)
        text, previous = text + ("" if inside else " ") + line.lstrip(), line
    return text
