"""A site as it was known at a time: from the samples stamped by then alone. Nights and backtests both ask here."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from ops_core.config.sites import SitePlan
from ops_core.observations.hourly import Doubted, doubted_rises, hours_known_at
from ops_core.observations.position import last_position
from ops_core.observations.record import Record, site_record


@dataclass(frozen=True)
class StationData:
    hours: pd.DataFrame  # as stored
    samples: pd.DataFrame  # those of the last 2 REACH at least
    track: pd.DataFrame  # positions from the whole record


@dataclass(frozen=True)
class Known:
    record: Record
    positions: Mapping[str, tuple[float, float]]  # by station, as last reported
    doubted: Doubted


def site_known_at(
    plan: SitePlan, stations: Mapping[str, StationData], as_of: pd.Timestamp, first: pd.Timestamp | None = None
) -> Known:
    hours, positions, doubted = {}, {}, {}
    for name, station in plan.stations.items():
        data = stations[name]
        track = data.track.loc[:as_of]
        hours[name] = hours_known_at(data.hours, data.samples, station, as_of, track)
        if position := last_position(track):
            positions[name] = position
        for variable, rise in doubted_rises(data.samples, station, as_of, track).items():
            if plan.site.measured_by.get(variable) == name:
                doubted[variable] = rise
    return Known(site_record(plan.site, hours).between(first, None), positions, doubted)
