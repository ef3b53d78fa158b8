"""Installs real third-party projects once, under .work/, for tests and benchmarks."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

WORK = (Path(__file__).parents[2] / ".work" / "corpus").resolve()
# Taken before a test replaces HOME, which holds the user's index settings and version managers.
_ENV = dict(os.environ)
_HOME = Path.home()


def find_python(version):
    """An interpreter of that version, such as "3.9", or None."""
    pyenv = Path(_ENV.get("PYENV_ROOT", _HOME / ".pyenv"))
    for path in (*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")):
        if path and subprocess.run([path, "-V"], capture_output=True).returncode == 0:
            return Path(path)
    return None


def venv(*requirements, python=sys.executable):
    """The interpreter of an environment that holds just these requirements."""

    def install(folder):
        _call(python, "-m", "venv", "--without-pip", folder)
        if requirements:
            # A new hard link changes a file's stamp in every other environment, where a test may be watching it.
            options = ("--compile-bytecode", "--link-mode=copy")
            _call(sys.executable, "-m", "uv", "pip", "install", *options, "-p", folder, *requirements)

    # Its scripts hold its path, so an environment that was made in another place is of no use.
    return _once([WORK, os.path.realpath(python), *requirements], install) / "bin" / "python"


def npm(*packages):
    """The node_modules folder that holds these packages."""
    # An install script may do anything, such as write git hooks into the repository around the working folder.
    install = ("npm", "install", "--ignore-scripts", "--no-audit", "--prefix")
    return _once(packages, lambda folder: _call(*install, folder, *packages)) / "node_modules"


def sdist(requirement):
    """The folder of a release's source distribution."""

    def download(folder):
        name = requirement.partition("==")[0]
        _call(sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, "-d", folder, requirement)
        shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "source")

    return next((_once(["sdist", requirement], download) / "source").iterdir())


def conda(*packages):
    """The folder that holds the programs of these conda-forge packages. Skips the test without micromamba."""
    if not shutil.which("micromamba", path=_ENV["PATH"]):
        pytest.skip("needs micromamba, which installs programs from conda-forge")

    def install(folder):
        _call("micromamba", "create", "-y", "-q", "-p", folder / "env", "-c", "conda-forge", *packages)

    return _once(packages, install) / "env" / "bin"


def _once(key, install):
    folder = WORK / hashlib.sha256(repr([str(part) for part in key]).encode()).hexdigest()[:16]
    WORK.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            (folder / "installed").touch()
    return folder


def _call(*argv):
    done = subprocess.run(argv, env=_ENV, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
