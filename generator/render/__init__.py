"""Turns values into text through the templates."""
