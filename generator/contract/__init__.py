"""The contract: its types, its stored form, and how two of them differ."""
