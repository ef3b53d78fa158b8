"""Installs the pinned harnesses once, and says where their programs are."""

import json
from pathlib import Path

from tests.support import corpus

PINS = json.loads(Path(__file__).with_name("package.json").read_text())["dependencies"]
PACKAGES = {
    "claude-code": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "copilot": "@github/copilot",
    "gemini": "@google/gemini-cli",
    "opencode": "opencode-ai",
}
# Two of the packages link their program in an install script, which npm may be set to skip.
_PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-*/claude",
    "codex": ".bin/codex",
    "copilot": ".bin/copilot",
    "gemini": ".bin/gemini",
    "opencode": "opencode-*-*/bin/opencode",
}


def programs():
    modules = corpus.npm(*(f"{package}@{version}" for package, version in PINS.items()))
    return {name: min(modules.glob(pattern), key=lambda path: len(str(path))) for name, pattern in _PROGRAMS.items()}
