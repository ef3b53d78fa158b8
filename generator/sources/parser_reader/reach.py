"""Says which parts of a module's code a run of the program has reached. Only those can have shaped its parser."""

from __future__ import annotations

import sys
from collections.abc import Collection
from types import CodeType

# Before Python 3.14, a function without a docstring has None as its first constant, so no flag is needed.
_HAS_DOCSTRING = 0x4000000 if sys.version_info >= (3, 14) else -1


def is_reached(code: CodeType, called: Collection[str]) -> bool:
    """`called` holds the names of the module's functions that ran. Two functions of one name count as one."""
    # Which comprehensions and annotations have code of their own differs between versions of Python.
    return code.co_name in called or not code.co_name.isidentifier() or code.co_name == "__annotate__"


def docstring(code: CodeType) -> str:
    """Returns a function's docstring, which a parser can read without calling it."""
    first = code.co_consts[0] if code.co_consts else None
    return first if isinstance(first, str) and code.co_flags & _HAS_DOCSTRING else ""
