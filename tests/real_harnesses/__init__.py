"""Tests that start the real harnesses. Run them with `python -m tests.real_harnesses [PYTEST-ARGUMENTS]`."""
