"""Projects that tests drive as a user would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "notes"


class Project:
    """A folder that is driven as a user drives it."""

    def __init__(self, root):
        self.root = root

    def write(self, tree):
        """Paths to text, bytes, a JSON value, or None to delete. Text that starts with `#!` is executable."""
        for name, content in tree.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            if not isinstance(content, str | bytes):
                content = json.dumps(content, indent=2) + "\n"
            data = content.encode() if isinstance(content, str) else content
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)
        return self

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text
        return self.write({name: text.replace(old, new)})

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def json(self, name):
        return json.loads((self.root / name).read_bytes())

    def tree(self):
        paths = (p for p in sorted(self.root.rglob("*")) if p.is_file() and ".git" not in p.parts)
        return {p.relative_to(self.root).as_posix(): p.read_bytes() for p in paths}

    def call(self, *argv, code=0, env=None, cwd="."):
        """Run a program, and expect `code` unless that is None."""
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def run(self, *args, **how):
        done = self.call(sys.executable, "-m", "generator", *args, **how)
        assert f'File "{ROOT / "generator"}' not in done.stderr, done.stderr
        return done

    def git(self, *args, **how):
        return self.call("git", *args, **how).stdout.strip()

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)

    @property
    def version(self):
        return self.json("plugin/plugin.json")["version"]

    @property
    def contract(self):
        return self.json("plugin/contract.json")

    def reference(self, name):
        return self.read(f"plugin/skills/acme/references/{name}")

    def bump(self, tree):
        """Generate, apply an edit, generate again, and say how the version moved."""
        self.run("gen")
        before = self.version.split(".")
        self.write(tree).run("gen")
        moved = zip(("major", "minor", "patch"), before, self.version.split("."), strict=True)
        return next((level for level, old, new in moved if old != new), "none")


MANIFEST = {"name": "acme", "version": "0.1.0", "description": "Acme's tools.", "author": {"name": "Acme"}}
SKILL = "---\nname: acme\ndescription: Use when running acme.\n---\n\nRead references/cli.md first, then references/.\n"


def spec(*verbs, **changed):
    """A CLI spec with these plain verbs, and others whose keys are given."""
    commands = {verb: {} for verb in verbs} | changed
    return {"commands": [{"path": [v], "summary": f"{v} things", "effect": "read"} | c for v, c in commands.items()]}


def installed(root):
    """A copy of the example, with what `pip install -e .` would give it."""
    shutil.copytree(EXAMPLE, root)
    script = f"#!/bin/sh\nPYTHONPATH='{root}/src' exec '{sys.executable}' -m notes \"$@\"\n"
    return Project(root).write({".venv/bin/notes": script})
