"""`python -m generator`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the project first on the path, where its own mcp.py would shadow our libraries.
    sys.path[:] = [folder for folder in sys.path if folder != os.getcwd()]
    from generator.cli.main import main

    main()
