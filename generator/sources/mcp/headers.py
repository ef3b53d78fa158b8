"""Fills in the headers that go to a server's address, and keeps their values out of whatever comes back."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from generator.core.errors import InputError
from generator.core.schema import key_path
from generator.sources.workspace import Workspace

_REFERENCE = r"\$\{(\w+)\}"
_CREDENTIAL = r"(?i)auth|token|key|secret|passw|cookie|session|signature"
# A shorter value, such as "1", is no secret, and would be found in the server's own words.
_SHORTEST_SECRET = 4


class Headers(NamedTuple):
    values: dict[str, str]
    secrets: dict[str, str]
    """Each value that a server might repeat, and what stands for it."""

    def scrub(self, text: str) -> str:
        if not self.secrets:
            return text
        pattern = "|".join(map(re.escape, sorted(self.secrets, key=len, reverse=True)))
        return re.sub(pattern, lambda secret: self.secrets[secret[0]], text)


def filled(written: Mapping[str, str], workspace: Workspace) -> Headers:
    """Returns the headers with the user's variables in place. No error quotes a value."""
    values: dict[str, str] = {}
    secrets: dict[str, str] = {}
    for header, template in written.items():
        key = key_path(["headers", header])
        for name in re.findall(_REFERENCE, template):
            if name not in os.environ:
                raise InputError(workspace.message(f"${name} is not set; export it", key))
            secrets |= _spellings(os.environ[name], f"${name}")
        value = values[header] = re.sub(_REFERENCE, lambda reference: os.environ[reference[1]], template).strip()
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", header, re.ASCII):
            raise InputError(workspace.message("is not the name of a header; correct it", key))
        if not re.fullmatch(r"[\t -~]*", value):
            raise InputError(workspace.message("its value is not one line of ASCII; correct it", key))
        # What the config spells out is hidden only if it is a credential: "application/json" may be in a schema too.
        if value == template.strip() and re.search(_CREDENTIAL, header):
            secrets |= _spellings(value, f"<{header}>")
    return Headers(values, secrets)


def _spellings(value: str, stand_in: str) -> dict[str, str]:
    """A server may repeat a value whole, or without a first word such as "Bearer"."""
    value = value.strip()
    return {part: stand_in for part in (value, value.partition(" ")[2]) if len(part) >= _SHORTEST_SECRET}
