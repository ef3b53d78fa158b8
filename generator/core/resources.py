"""Where our own data files are."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# A checkout keeps them beside the package, a wheel inside it.
_HOME = PACKAGE if (PACKAGE / "spec").is_dir() else PACKAGE.parent
SPEC = _HOME / "spec"
TEMPLATES = _HOME / "templates"
