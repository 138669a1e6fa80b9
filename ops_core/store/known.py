"""A site's record and guidance, read back: as they now stand, or as they were known at a time."""

from collections.abc import Sequence

import pandas as pd

from ops_core.config.sites import SitePlan
from ops_core.config.stations import BEGINNING, END
from ops_core.guidance.runs import Runs
from ops_core.observations.hourly import REACH
from ops_core.observations.known import Known, StationData, site_known_at
from ops_core.observations.record import Record, site_record
from ops_core.observations.rejections import SPELL, rejections
from ops_core.sources.batch import Feed
from ops_core.store import received
from ops_core.store.database import Transaction
from ops_core.store.hours import last_measured, station_hours


def record(db: Transaction, plan: SitePlan, first: pd.Timestamp = BEGINNING) -> Record:
    return site_record(plan.site, {name: station_hours(db, name, first) for name in plan.stations})


def guidance(
    db: Transaction, feeds: Sequence[Feed], first: pd.Timestamp = BEGINNING, last: pd.Timestamp = END
) -> list[Runs]:
    return [received.runs(db, feed, first, last) for feed in feeds]


def known_at(db: Transaction, plan: SitePlan, as_of: pd.Timestamp, first: pd.Timestamp = BEGINNING) -> Known:
    """From the samples stamped by `as_of` alone."""
    stations = {
        name: StationData(
            station_hours(db, name, first, as_of),
            received.samples(db, name, as_of - 2 * REACH, as_of),
            received.track(db, name, as_of),
        )
        for name in plan.stations
    }
    return site_known_at(plan, stations, as_of, first)


def left_out(db: Transaction, plan: SitePlan, as_of: pd.Timestamp) -> list[str]:
    """Why the site's stations give no hours, where they do report."""
    causes: list[str] = []
    measured = last_measured(db, plan, as_of)
    for variable, name in plan.site.measured_by.items():
        newest = received.newest_sample(db, name, variable, as_of)
        if newest and measured.get(variable, BEGINNING) < newest - SPELL / 2:  # or some recent reading was good
            samples, track = received.samples(db, name, newest - REACH, newest), received.track(db, name, as_of)
            causes += rejections(name, plan.stations[name], [variable], samples, track)
    return causes
