"""The command line: it alone reads argv, prints and exits."""

from generator.cli.main import check, main

__all__ = ["check", "main"]
