"""The only code that touches git, the cache and the user's files."""
