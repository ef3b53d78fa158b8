"""Runs a real harness against a scripted model, and compares what it does with its definition."""
