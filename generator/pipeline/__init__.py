"""Joins the sources, git and the writes into one plan."""
