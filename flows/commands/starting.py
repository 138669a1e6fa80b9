"""Gets Prefect going for a command that runs a flow."""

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
    from flows.workspace import Workspace

    Workspace.open(config, site)
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url or not settings.server.ephemeral.enabled:
        yield
        return
    from prefect.server.api.server import SubprocessASGIServer

    def start() -> None:
        with suppress(Exception):  # the flow then tries for itself, and reports the failure
            SubprocessASGIServer().start()

    starting = threading.Thread(target=start)
    starting.start()
    try:
        yield
        for module in meanwhile:
            importlib.import_module(module)
    finally:
        starting.join()
