"""Runs the installed commands as whole processes, and says what each cost."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.farm import toml

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    exit_code: int
    output: str


def measure(command: list, folder: Path, may_fail: bool = False, **environment: str) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | environment, stdout=output, stderr=output
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        cost = Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, process.returncode, output.read())
    if cost.exit_code and not may_fail:
        raise SystemExit(f"{command} failed:\n{cost.output[-2000:]}")
    return cost


def configure(folder: Path, settings: dict) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "seawindow.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in settings.items()))
