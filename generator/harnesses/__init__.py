"""What a plugin needs from a harness, and how each harness carries it."""
