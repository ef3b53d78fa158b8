"""A plugin in Claude Code's form, and what each target makes of it."""

import json

from generator.bundle import scan
from generator.harnesses import inventory, targets
from tests.support.projects import MANIFEST
from tests.support.wired import TARGETS, Wired


def carried(folder, files=(), listed=TARGETS, **manifest):
    """The plugin after gen, with these files in its folder and these keys in its manifest."""
    tree = {f"plugin/{path}": content for path, content in {"plugin.json": MANIFEST | manifest, **dict(files)}.items()}
    return Wired(folder, listed=listed, files={path: value for path, value in tree.items() if value is not None}).gen()


def part(wired, target, kind, name):
    listed = inventory.parts(scan.standalone(wired.plugin).bundle, targets.load(target))
    [one] = [one for one in listed if (one.kind, one.name) == (kind, name)]
    return one


def front_matter(text):
    import yaml

    _, front, body = text.split("---\n", 2)
    return yaml.safe_load(front), body.strip()


def shim_table(wired, name):
    return json.JSONDecoder().raw_decode(wired.read("plugin/hooks/opencode.js").partition(f"const {name} = ")[2])[0]
