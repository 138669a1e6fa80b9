"""Tells an outside monitor that a night went well, so that it notices when none does."""

from ops_core.errors import DeliveryError, SourceError
from ops_core.sources.http import Request, fetch


def beat(url: str, deadline_seconds: float = 20) -> None:
    try:
        fetch(Request(url, deadline_seconds), bytes)
    except SourceError as error:
        raise DeliveryError(f"The heartbeat was not received: {error}.") from None
