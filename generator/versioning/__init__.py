"""Picks a plugin's next version."""
