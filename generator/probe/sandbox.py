"""Runs a harness in a scratch HOME, where the only model is the scripted one."""

import contextlib
import json
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import SourceError
from generator.core.values import Json
from generator.harnesses.targets import Target
from generator.install import changes, programs
from generator.probe.driver import Driver
from generator.probe.model import PROMPT, Conversation, Server, Step, filled, serving
from generator.sources.environment import managers

# A harness may be started by one of these version managers' shims.
_SHIMS = "VOLTA_|ASDF_|MISE_|NODENV_"


class Session(NamedTuple):
    conversation: Conversation
    log: list[Json]
    """What the probe's handlers were given, in order."""
    ended: bool
    """False if it had to be stopped."""

    def seen(self, role: str, event: str) -> list[Json]:
        return [entry for entry in self.log if (entry["role"], entry["as"]) == (role, event)]


class Sandbox:
    def __init__(self, driver: Driver, folder: Path, server: Server, plugin: str) -> None:
        self.folder = folder
        self.url = server.url
        self.home = folder / "the home"
        self.project = folder / "the project"
        self._driver = driver
        self._server = server
        self._path = os.pathsep.join([str(folder / "bin"), *map(os.path.abspath, os.get_exec_path())])
        self._names = {"url": server.url, "prompt": PROMPT, "plugin": plugin, "model": driver.models[0]}
        for name in ("tmp", "bin", "the home", "the project/.git"):
            (folder / name).mkdir(parents=True)
        (folder / "bin" / "python3").symlink_to(os.path.realpath(sys.executable))
        (self.project / ".env").touch()  # or Gemini looks for one further up
        for name, text in driver.files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(filled(text, self._names), "utf-8")

    def env(self, model: str = "") -> dict[str, str]:
        return {
            **{name: value for name, value in managers().items() if re.match(_SHIMS, name)},
            "PATH": self._path,
            "HOME": str(self.home),
            "PWD": str(self.project),
            "TMPDIR": str(self.folder / "tmp"),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            # The scripted model refuses to be a proxy, which keeps updates and telemetry off the network.
            "HTTPS_PROXY": self._server.url,
            "NO_PROXY": "127.0.0.1",
            **filled(dict(self._driver.env), self._placeholders(model)),
        }

    def install(self, bundle: Bundle, target: Target) -> None:
        project = None if "root" in target.install else self.project
        changes.apply(changes.plan_install(bundle, target, project, self.env()))

    def run(
        self,
        steps: Sequence[Step],
        model: str = "",
        gates: Mapping[str, str] = {},
        prompt: Sequence[str] = (),
        env: Mapping[str, str] = {},
    ) -> Session:
        """Runs one headless session. `gates` tells the probe's handlers how to answer at each event.

        The words in `prompt` take the place of the prompt's, and `env` adds to the environment.
        """
        conversation = self._server.conversation = Conversation(steps)
        log = self.home / "probe.log"
        log.write_bytes(b"")
        (self.home / "probe.json").write_text(json.dumps(gates))
        words = filled(list(self._driver.run), self._placeholders(model))
        argv = [new for word in words for new in (prompt if prompt and word == PROMPT else [word])]
        result = programs.run(argv, {**self.env(model), **env}, str(self.project))
        if not conversation.tools:
            raise SourceError(
                f"`{shlex.join(argv)}` never asked the scripted model for a step, so nothing was measured; "
                "if this version is started another way, say how in probes/TARGET.toml under --targets-dir"
                + programs.said(result)
            )
        entries = [json.loads(line) for line in log.read_bytes().splitlines()]
        return Session(conversation, entries, result.code is not None)

    def _placeholders(self, model: str) -> dict[str, str]:
        return self._names | ({"model": model} if model else {})


@contextlib.contextmanager
def prepared(driver: Driver, plugin: str) -> Iterator[Sandbox]:
    # Harnesses read settings from every folder above the project, so the user's HOME must not be one.
    parent = Path(tempfile.gettempdir()).resolve()
    parent = Path("/tmp") if parent.is_relative_to(Path.home().resolve()) else parent
    with (
        tempfile.TemporaryDirectory(prefix="plugin-gen-probe-", dir=parent, ignore_cleanup_errors=True) as folder,
        serving() as server,
    ):
        sandbox = Sandbox(driver, Path(folder).resolve(), server, plugin)
        with contextlib.chdir(sandbox.project):  # even to say its version, a harness may read the project's settings
            yield sandbox
