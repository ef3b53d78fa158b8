"""Reads a program from its help. `walk` asks for the pages, `page` reads one, and `program` makes a spec of them."""
