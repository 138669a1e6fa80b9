"""What has changed since a derived table was last made.

A change is logged in the transaction that makes it, and ticked off in the one that stores its consequences. So a run
that is killed between the two leaves the work to the next.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd

from ops_core.config.stations import BEGINNING
from ops_core.store.database import Transaction, timestamp

SOFTWARE = version("seawindow")


@dataclass(frozen=True)
class Backlog:
    """The work that brings one station's or site's hours up to date."""

    product: str
    settings: str
    last_change: int
    since: pd.Timestamp


def log_change(db: Transaction, source: str, since: pd.Timestamp) -> None:
    db.insert_row("changes", source=source, since=since)


def backlog(db: Transaction, product: str, sources: Sequence[str], settings: Sequence[object]) -> Backlog | None:
    """None if nothing changed. With other settings or another release, everything is made again."""
    digest = hashlib.sha256(repr([SOFTWARE, *sources, *settings]).encode()).hexdigest()[:16]
    done = db.value(
        "SELECT last_change FROM progress WHERE product = $product AND settings = $digest",
        product=product,
        digest=digest,
    )
    [(last, since)] = db.run(
        "SELECT max(number), min(since) FROM changes WHERE source IN $sources AND number > $done",
        sources=list(sources),
        done=done or 0,
    )
    if done is None:
        return Backlog(product, digest, last or 0, BEGINNING)
    return Backlog(product, digest, last, timestamp(since)) if last else None


def tick_off(db: Transaction, done: Backlog) -> None:
    db.run("DELETE FROM progress WHERE product = $product", product=done.product)
    db.insert_row("progress", product=done.product, settings=done.settings, last_change=done.last_change)
