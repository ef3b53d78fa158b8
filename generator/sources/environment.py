"""The environment that a source runs in: the same on every machine, and free of the user's secrets."""

import os
import re
from pathlib import Path

from generator.core.errors import InputError
from generator.sources.workspace import Workspace
from generator.system import disk

FIXED = {
    "COLUMNS": "80",
    "LINES": "24",
    "NO_COLOR": "1",
    "TERM": "dumb",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "USER": "somebody",
    "LOGNAME": "somebody",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_update_notifier": "false",
}

# What programs need in order to start, find their toolchain and reach a package index.
_PASSED = re.compile(
    r"SYSTEMROOT|COMSPEC|PATHEXT|(DY)?LD_LIBRARY_PATH|JAVA_HOME|GOROOT|GEM_(HOME|PATH)|CONDA_PREFIX"
    r"|(PY|RB|NOD)ENV_VERSION|ASDF_\w+_VERSION|RUSTUP_TOOLCHAIN"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|(?i:(https?|no)_proxy)"
)

# Version managers look for these under HOME, which a source does not get.
_UNDER_HOME = {
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "NODENV_ROOT": ".nodenv",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "MISE_CONFIG_DIR": ".config/mise",
    "MISE_STATE_DIR": ".local/state/mise",
    "RUSTUP_HOME": ".rustup",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GOCACHE": ".cache/go-build",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "UV_CACHE_DIR": ".cache/uv",
    "PYTHONUSERBASE": "AppData/Roaming/Python" if os.name == "nt" else ".local",
    "npm_config_cache": ".npm",
}
_REFERENCE = r"\$\{(\w+)\}"


def key(workspace: Workspace) -> object:
    """All about this machine's environment that could change a source's result."""
    return [search_path(workspace), inherited(workspace)]


def inherited(workspace: Workspace) -> dict[str, str]:
    """All that a source gets from this machine's environment, apart from PATH."""
    passed = {name: value for name, value in os.environ.items() if _PASSED.fullmatch(name)} | managers()
    for variable, value in workspace.source.execution.env.items():
        for name in re.findall(_REFERENCE, value):
            if name not in os.environ:
                raise InputError(workspace.message(f"${name} is not set; export it", f"env.{variable}"))
            passed[name] = os.environ[name]
    return passed


def managers() -> dict[str, str]:
    """What a version manager's shim needs in order to start a program under another HOME."""
    defaults = {name: os.path.expanduser(f"~/{folder}") for name, folder in _UNDER_HOME.items()}
    folders = {name: os.environ.get(name, folder) for name, folder in defaults.items()}
    return {name: folder for name, folder in folders.items() if os.path.isdir(folder)}


def search_path(workspace: Workspace) -> list[str]:
    # Git puts its own folder first while a hook runs.
    folders = [folder for folder in os.get_exec_path() if folder != os.environ.get("GIT_EXEC_PATH")]
    # A plain installation on Windows keeps its packages' programs apart from python.exe.
    scripts = workspace.python.with_name("Scripts")
    return [str(workspace.python.parent), *([str(scripts)] if scripts.is_dir() else []), *folders]


def checkout_path(workspace: Workspace) -> str:
    """PATH, with each folder of the project's own taken from the checkout."""
    top, copy = os.path.join(workspace.tree.top, ""), os.path.join(workspace.top(), "")
    python, *folders = search_path(workspace)
    for number, folder in enumerate(folders):
        if f"{folder}{os.sep}".startswith(top) and not disk.is_environment(os.path.dirname(folder)):
            folders[number] = copy + folder[len(top) :]
    return os.pathsep.join([python, *folders])


def variables(workspace: Workspace, home: str) -> dict[str, str]:
    passed, root, written = inherited(workspace), workspace.root(), workspace.source.execution.env
    # Our sitecustomize module comes first, and then the project, which therefore need not be installed.
    import_path = [Path(__file__).with_name("startup"), *filter(Path.is_dir, [root / "src", root])]
    return {
        **passed,
        **FIXED,
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
        "PATH": checkout_path(workspace),
        "PYTHONPATH": os.pathsep.join(map(str, import_path)),
        "PLUGIN_GEN_REAL_TOPS": os.pathsep.join(map(str, workspace.tree.real_tops)),
        "PLUGIN_GEN_TOP": str(workspace.top()),
        # A library outside the project would find the .env in the user's home folder.
        **({} if ".env" in " ".join(workspace.source.execution.uses) else {"PYTHON_DOTENV_DISABLED": "1"}),
        # `uv run` would otherwise point the user's own environment at the checkout.
        **({"UV_NO_SYNC": "1"} if (workspace.real_root / ".venv").is_dir() else {}),
        # Whatever a source builds in the checkout is removed, and cargo would start from nothing each time.
        "CARGO_TARGET_DIR": str(workspace.base() / "cargo"),
        **{name: re.sub(_REFERENCE, lambda found: passed[found[1]], value) for name, value in written.items()},
    }
