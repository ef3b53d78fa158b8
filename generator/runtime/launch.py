"""Starts one of the author's MCP servers as Claude Code would, on a harness that cannot fill in its placeholders."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys

from . import bridge, places
from .placeholders import DATA, PROJECT, ROOT, data_folder, expand


def main(root: str, state: str, target: str, name: str) -> None:
    with open(os.path.join(root, "runtime", f"servers-{target}.json"), "rb") as file:
        table = json.load(file)
    server = table["servers"][name]
    project = places.project(root, {})
    values = {**os.environ, ROOT: root, PROJECT: project}
    try:
        if DATA in json.dumps(server):
            values[DATA] = data_folder(table["plugin"], target)
        if "url" in server:
            headers = {key: expand(str(value), values).strip() for key, value in server.get("headers", {}).items()}
            bridge.Bridge(expand(server["url"], values), headers).run()
            return
        program, *args = (expand(str(word), values) for word in (server["command"], *server.get("args", ())))
        env = {**values, **{key: expand(str(value), values) for key, value in server.get("env", {}).items()}}
        os.chdir(os.path.join(project, expand(server.get("cwd", "."), values)))
        env["PWD"] = os.getcwd()
        if sys.platform == "win32":  # where exec would end this process, and the harness would take that for the end
            sys.exit(subprocess.call([shutil.which(program) or program, *args], env=env))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # which Python ignores, and the server would inherit that
        os.execvpe(program, [program, *args], env)
    except OSError as error:
        # The program's or the folder's name may hold a variable's value, which must not reach a log.
        sys.exit(f"error: the server {name} cannot start: {error.strerror}; check its command and cwd")
