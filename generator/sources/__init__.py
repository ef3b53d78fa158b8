"""Reads what the project's code says about itself: a module for each kind of source, and what they share."""
