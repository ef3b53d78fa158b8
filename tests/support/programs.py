"""Real programs in four languages, installed once, for the help reader's tests and scores."""

import os

from tests.support import corpus

PYPI = (
    *("poetry==2.5.4", "fastmcp==4.2.12", "coverage==7.18.1", "yt-dlp==2026.12.12", "uv==0.14.0", "grip==4.6.2"),
    *("django==5.2.20", "pipx==1.22.0", "typer==0.35.0", "sqlite-utils==4.4", "pip==23.2.1"),
)
NPM = ("rulesync@0.67.0", "sequelize-cli@6.6.5", "sequelize@6.37.8", "svgo@4.1.0", "mocha@12.0.3")
CONDA = (
    *("gh=2.102.0", "rclone=1.73.3", "kubernetes-helm=4.2.0", "restic=0.18.1", "hugo=0.162.1", "go-yq=4.53.2"),
    *("just=1.48.1", "ruff=0.16.9", "pixi=0.69.0", "fd-find=10.4.2", "ripgrep=15.2.0", "typst=0.15.1"),
)


def environment():
    """The variables under which each of the programs starts by its name."""
    modules = corpus.npm(*NPM)
    folders = [corpus.venv(*PYPI).parent, modules / ".bin", corpus.conda(*CONDA)]
    return {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]), "NODE_PATH": str(modules)}


def config(name):
    return f'[cli.{name}]\ncommand = ["{name}"]\nenv = {{ NODE_PATH = "${{NODE_PATH}}" }}\ntimeout = 120\n'
