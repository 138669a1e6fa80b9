"""Gets Prefect going for a command that runs a flow."""

import gc
import importlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

NIGHT_MODULES = ("ops_core.networks", "ops_core.imputation.smoother", "matplotlib.figure")


@contextmanager
def starting_prefect(config: Path, site: str | None, meanwhile: Sequence[str] = ()) -> Iterator[None]:
    """Import the flow within the block. A wrong configuration is refused first.

    Prefect's temporary server takes seconds to start in its own process. That time goes to the block, and to importing
    the modules in `meanwhile`, which the flow is likely to need.
    """
    gc.disable()  # the libraries make millions of objects that last; collecting them again and again takes seconds
    try:
        from flows.workspace import Workspace

        Workspace.open(config, site)
        with _temporary_server_starting() as is_starting:
            yield
            for module in meanwhile if is_starting else ():
                importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _temporary_server_starting() -> Iterator[bool]:
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url or not settings.server.ephemeral.enabled:
        yield False
        return
    from prefect.server.api.server import SubprocessASGIServer

    def start() -> None:
        with suppress(Exception):  # the flow then tries for itself, and reports the failure
            SubprocessASGIServer().start()

    starting = threading.Thread(target=start)
    starting.start()
    try:
        yield True
    finally:
        starting.join()
