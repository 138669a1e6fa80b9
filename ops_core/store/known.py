"""A site's record and guidance, read back: as they now stand, or as they were known at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ops_core.config.sites import SitePlan
from ops_core.config.stations import BEGINNING, END
from ops_core.guidance.runs import Runs
from ops_core.observations.hourly import REACH, doubted_rises, hours_known_at
from ops_core.observations.record import Record, site_record
from ops_core.sources.batch import Feed
from ops_core.store import received
from ops_core.store.database import Transaction
from ops_core.store.hours import station_hours


@dataclass(frozen=True)
class Known:
    record: Record
    positions: dict[str, tuple[float, float]]  # by station, as last reported
    doubted: dict[str, tuple[pd.Timestamp, float]]  # by variable: a newest reading that rose too steeply to be used


def record(db: Transaction, plan: SitePlan, first: pd.Timestamp = BEGINNING) -> Record:
    return site_record(plan.site, {name: station_hours(db, name, first) for name in plan.stations})


def guidance(
    db: Transaction, feeds: Sequence[Feed], first: pd.Timestamp = BEGINNING, last: pd.Timestamp = END
) -> list[Runs]:
    return [received.runs(db, feed, first, last) for feed in feeds]


def known_at(db: Transaction, plan: SitePlan, as_of: pd.Timestamp, first: pd.Timestamp = BEGINNING) -> Known:
    """From the samples stamped by `as_of` alone."""
    hours, positions, doubted = {}, {}, {}
    for name, station in plan.stations.items():
        samples, track = received.samples(db, name, as_of - 2 * REACH, as_of), received.track(db, name, as_of)
        hours[name] = hours_known_at(station_hours(db, name, first, as_of), samples, station, as_of, track)
        if len(track):
            positions[name] = (float(track.latitude.iloc[-1]), float(track.longitude.iloc[-1]))
        for variable, rise in doubted_rises(samples, station, as_of, track).items():
            if plan.site.measured_by.get(variable) == name:
                doubted[variable] = rise
    return Known(site_record(plan.site, hours).between(first, None), positions, doubted)
