"""Errors, documents and their validation. Nothing here touches the world outside the process."""
