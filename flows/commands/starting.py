"""Gets Prefect going for a command that runs a flow."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def starting_prefect(config: Path, site: str | None) -> Iterator[None]:
    """Import the flow within the block. A wrong configuration is refused first, before any server starts."""
    from flows.workspace import Workspace

    Workspace.open(config, site)
    yield
