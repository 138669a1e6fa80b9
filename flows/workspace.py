"""A configuration, its store, and the sites that a command is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from ops_core import clock
from ops_core.config.load import load_config
from ops_core.config.root import Config
from ops_core.config.section import suggestion
from ops_core.config.sites import SitePlan
from ops_core.errors import SeawindowError
from ops_core.guidance.runs import Runs
from ops_core.observations.record import Record
from ops_core.sources import pull
from ops_core.sources.batch import Feed
from ops_core.store import known
from ops_core.store.database import Store
from ops_core.store.migration import migrate


@dataclass(frozen=True)
class Workspace:
    config: Config
    store: Store
    plans: tuple[SitePlan, ...]

    @classmethod
    def open(cls, config_path: Path, site: str | None = None) -> "Workspace":
        config = load_config(config_path)
        if site is not None and site not in config.sites:
            raise SeawindowError(f'{config_path} has no site "{site}". {suggestion(site, config.sites)}')
        plans = tuple(map(config.plan, [site] if site else config.sites))
        return cls(config, Store(config.data_dir, config.storage), plans)

    @property
    def plan(self) -> SitePlan:
        """For a command that is about one site."""
        if len(self.plans) > 1:
            raise SeawindowError(f"Say which site, with --site: {', '.join(self.config.sites)}.")
        return self.plans[0]

    @contextmanager
    def exclusively(self, wait_seconds: float | None = None) -> Iterator[None]:
        """For whatever writes: no other run is at work, and the database is there and up to date."""
        with self.store.locked(wait_seconds):
            migrate(self.store)
            yield

    def record(self, plan: SitePlan) -> Record:
        with self.store.reading() as db:
            return known.record(db, plan)

    def guidance(self, plan: SitePlan) -> list[Runs]:
        with self.store.reading() as db:
            return known.guidance(db, feeds_of(plan))


def feeds_of(plan: SitePlan) -> list[Feed]:
    found: dict[str, Feed] = {}
    for name, settings in plan.guidance.items():
        for feed in pull.feeds(name, settings, plan.site):
            found.setdefault(feed.key, feed)
    return list(found.values())


def time_of(as_of: datetime | None) -> pd.Timestamp:
    """Now, or the time that a replay stands at."""
    if as_of is None:
        return clock.now()
    if as_of.tzinfo is None:
        raise SeawindowError(f"{as_of.isoformat()} has no time zone. Add one, as in {as_of.isoformat()}Z for UTC.")
    if as_of > clock.now():
        raise SeawindowError(f"{as_of.isoformat()} is in the future. Give a past time, or none for a live run.")
    return pd.Timestamp(as_of).tz_convert("UTC")
