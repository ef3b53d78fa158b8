"""The environment that a source runs in: the same on every machine, and free of the user's secrets."""

import os
import re
from pathlib import Path

from generator.config import Config, Source
from generator.core.errors import InputError
from generator.sources import interpreter

FIXED = {
    "COLUMNS": "80",
    "LINES": "24",
    "NO_COLOR": "1",
    "TERM": "dumb",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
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
    "PYTHONUSERBASE": ".local",
    "npm_config_cache": ".npm",
}
_REFERENCE = r"\$\{(\w+)\}"


def inherited(source: Source, config: Config) -> dict[str, str]:
    """All that a source gets from this machine's environment, apart from PATH."""
    found = {name: value for name, value in os.environ.items() if _PASSED.fullmatch(name)}
    found |= managers()
    for key, value in source.env.items():
        for name in re.findall(_REFERENCE, value):
            if name not in os.environ:
                raise InputError.at(config.file, f"{source.label}.env.{key}: ${name} is not set; export it")
            found[name] = os.environ[name]
    return found


def managers() -> dict[str, str]:
    """What a version manager's shim needs in order to start a program under another HOME."""
    defaults = {name: os.path.expanduser(f"~/{folder}") for name, folder in _UNDER_HOME.items()}
    found = {name: os.environ.get(name, folder) for name, folder in defaults.items()}
    return {name: folder for name, folder in found.items() if os.path.isdir(folder)}


def search_path(config: Config) -> str:
    # Git puts its own folder first while a hook runs.
    folders = [folder for folder in os.get_exec_path() if folder != os.environ.get("GIT_EXEC_PATH")]
    return os.pathsep.join([str(interpreter.find(config).parent), *folders])


def variables(source: Source, config: Config, home: str) -> dict[str, str]:
    passed = inherited(source, config)
    return {
        **passed,
        **FIXED,
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
        "PATH": search_path(config),
        "PYTHONPATH": os.pathsep.join(map(str, import_path(config))),
        **{key: re.sub(_REFERENCE, lambda name: passed[name[1]], value) for key, value in source.env.items()},
    }


def import_path(config: Config) -> list[Path]:
    """The tree being read comes first, even where an editable install points at the working tree."""
    folders = [config.root / "src", config.root]
    for packages in interpreter.site_packages(interpreter.find(config)):
        for pointer in sorted(packages.glob("*.pth")):
            for line in os.fsdecode(pointer.read_bytes()).splitlines():
                # The hook's copy also holds the packages beside this one in the repository.
                if line.startswith(os.path.join(config.home, "") if config.root == config.home else config.home.anchor):
                    folders.append(Path(os.path.normpath(config.root / os.path.relpath(line, config.home))))
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]
