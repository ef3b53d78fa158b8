"""Reads a plugin's folder: its manifest, the files that it ships, and their digest."""
