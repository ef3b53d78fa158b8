"""A bare MCP client, for sending the server what an SDK never would."""

import json
import os
import select
import subprocess

MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


class Wire(subprocess.Popen):
    def __init__(self, argv, cwd, env=None):
        merged = {name: str(value) for name, value in (os.environ | (env or {})).items() if value is not None}
        super().__init__(argv, cwd=cwd, env=merged, stdin=-1, stdout=-1, start_new_session=True)
        self._unread = b""

    def send(self, message):
        self.stdin.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self.stdin.flush()

    def receive(self):
        while b"\n" not in self._unread:
            assert select.select([self.stdout], [], [], 30)[0], "no answer"
            chunk = os.read(self.stdout.fileno(), 2**20)
            assert chunk, "the server has gone"
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        return json.loads(line)

    def start(self, method, id=1, **params):
        self.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})

    def ask(self, method, **params):
        self.start(method, **params)
        return self.receive()

    def call(self, tool, /, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["result"]
