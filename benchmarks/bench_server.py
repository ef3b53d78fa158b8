"""The plugin's MCP server: its start beside a server on the official SDK, and what it adds to a call."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_example import generated
from benchmarks.measure import Row, Sample, compare
from tests.support.serving import Wire

SERVE = [sys.executable, "-I", "-S", "plugin/runtime/serve.py"]


def rows(work: Path) -> Iterator[Row]:
    root = generated(work / "server")
    sdk = [sys.executable, "-m", "notes.server"]
    yield compare(
        "server: spawn to tools/list",
        lambda: _listed(SERVE, root),
        "a server on the official SDK",
        lambda: _listed(sdk, root),
        0.2,
        9,
    )

    # A program that does nothing leaves only the server's share.
    program = root / "plugin" / "bin" / "notes"
    program.symlink_to(shutil.which("true"))
    with Wire(SERVE, root) as server:

        def called() -> Sample:
            start = time.perf_counter()
            result = server.call("notes_show", name="x")
            seconds = time.perf_counter() - start
            assert not result["isError"], result
            return Sample(seconds, _megabytes(server.pid))

        def direct() -> Sample:
            start = time.perf_counter()
            subprocess.run([program, "show", "x"], capture_output=True, check=True)
            return Sample(time.perf_counter() - start)

        row = compare("server: one call", called, "the program alone", direct, None, 200)
    added = (row.ours.seconds - row.theirs.seconds) * 1000
    yield row._replace(note=f"adds {added:.1f} ms in {row.ours.megabytes:.0f} MB")


def _listed(argv: list[str], root: Path) -> Sample:
    start = time.perf_counter()
    with Wire(argv, root, {"PYTHONPATH": "src"}) as server:
        client = {"name": "benchmark", "version": "1"}
        server.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        assert server.ask("tools/list", id=2)["result"]["tools"]
        return Sample(time.perf_counter() - start, _megabytes(server.pid))


def _megabytes(pid: int) -> float:
    """Resident memory of a server and of the children that it keeps, with shared pages counted in each."""
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,rss="], capture_output=True, text=True, check=True).stdout
    return sum(int(row[2]) for row in map(str.split, table.splitlines()) if str(pid) in row[:2]) / 1024
