"""Checks a plugin against an installed harness, installs it there, and removes it."""
