"""Says how one declaration in a command's report changed. The language is unknown, so it goes by lines."""

import re
from collections import Counter
from collections.abc import Iterator

from generator.contract.changes.api.signatures import Reason, quoted

_COMMENT = re.compile(r"\s*(//|/\*|\*|# |import )")
# Whatever is added to a parameter list or to the shape of an object must be supplied, unless it is optional.
_DEMANDING = re.compile(r"\($|\b(interface|type) .*\{$")
_OPTIONAL = re.compile(r"^\W|\w\?| = ")
# From each optional parameter to the end of its list.
_OPTIONAL_TAIL = re.compile(r"(?=((?:, |(?<=\())[\w$]+\?: (?:[^()]|\([^()]*\)){1,2000}+)\))")


def differences(old: str, new: str) -> Iterator[Reason]:
    before, after = old.split("\n")[1:], new.split("\n")[1:]
    removed, added = Counter(before) - Counter(after), Counter(after) - Counter(before)
    for tail in _OPTIONAL_TAIL.finditer(new := f"{new}\n"):
        head = new[new.rfind("\n", 0, tail.start()) + 1 : tail.start()]
        rest = new[tail.end(1) : new.index("\n", tail.end(1))]
        longer = Counter((head + tail[1] + rest).split("\n"))
        if removed[head + rest] > 0 and all(added[line] >= count for line, count in longer.items()):
            removed[head + rest] -= 1
            added.subtract(longer)
            yield False, f"gained {quoted(' '.join(tail[1].lstrip(', ').split()))}"
    lost, gained = ([line.strip() for line in lines if not _COMMENT.match(line)] for lines in (+removed, +added))
    if lost:
        yield True, f"changed from {quoted(lost[0])} to {quoted(gained[0])}" if gained else f"lost {quoted(lost[0])}"
    elif gained:
        demanding = any(map(_DEMANDING.search, before))
        required = [line for line in gained if demanding and not _OPTIONAL.search(line)]
        yield bool(required), f"gained {quoted((required or gained)[0])}"
    elif +removed or +added:
        yield False, "comments changed"
    elif before != after and not removed:  # `removed` keeps the keys of lines that only gained parameters
        yield True, "lines moved"
