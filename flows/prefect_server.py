"""A Prefect server that schedules: the configured one, or else our own on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prefect import get_client
from prefect.exceptions import PrefectHTTPStatusError
from prefect.settings import get_current_settings, temporary_settings

from ops_core.errors import SeawindowError

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 20


@contextmanager
def scheduling_server(port: int) -> Iterator[str]:
    """Prefect's client talks to it within the block. Gives the address of its UI."""
    settings = get_current_settings()
    if settings.api.url:
        _require_access()
        yield settings.ui_url or settings.api.url
        return
    address = f"http://{HOST}:{port}"
    login = settings.server.api.auth_string or settings.api.auth_string
    with (
        _process(address, port) as server,
        temporary_settings({"api.url": f"{address}/api", "api.auth_string": login and login.get_secret_value()}),
    ):
        _wait_until_listening(server, port)
        with _stopping_with(server):
            yield address


@contextmanager
def _stopping_with(server: subprocess.Popen) -> Iterator[None]:
    """A runner would go on polling a dead server for minutes. Ending lets a supervisor start both again."""
    finished = threading.Event()

    def watch() -> None:
        server.wait()
        if not finished.is_set():
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        if server.returncode is not None:
            raise SeawindowError(f"The Prefect server ended (status {server.returncode}). Start `serve` again.")


@contextmanager
def _process(address: str, port: int) -> Iterator[subprocess.Popen]:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise SeawindowError(
            f"Port {port} cannot be used ({error.strerror}). If a Prefect server has it, set PREFECT_API_URL="
            f"{address}/api to use that one; if not, choose another with --port."
        ) from None
    defaults = {
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,  # or any page in a browser here could start runs
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_UI_API_URL": "/api",  # follows the browser, through a tunnel or proxy
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    command = [sys.executable, "-m", "prefect", "server", "start", "--analytics-off", "--host", HOST, f"--port={port}"]
    # In its own session, so that Ctrl-C leaves it up while the runs record how they ended.
    server = subprocess.Popen(
        command,
        env=defaults | dict(os.environ),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield server
    finally:
        server.terminate()
        try:
            server.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()


def _wait_until_listening(server: subprocess.Popen, port: int) -> None:
    for _ in range(START_SECONDS * 4):
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        if server.poll() is not None:
            break
        time.sleep(0.25)
    raise SeawindowError("The Prefect server did not start. Run `prefect server start` by hand to see why.")


def _require_access() -> None:
    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise SeawindowError(
                f"The Prefect server in PREFECT_API_URL does not answer ({error}). "
                "Start it, or unset PREFECT_API_URL and `serve` starts its own."
            )
        try:
            client.read_flows(limit=1)
        except PrefectHTTPStatusError as refusal:
            raise SeawindowError(
                f"The Prefect server answered {refusal.response.status_code}. "
                "Check PREFECT_API_AUTH_STRING, or PREFECT_API_KEY for Prefect Cloud."
            ) from None
