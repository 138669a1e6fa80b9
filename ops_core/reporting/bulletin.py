"""All that one report says."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ops_core.access.call import Assessment, Call
from ops_core.config.operations import Operation
from ops_core.config.sites import Site, SitePlan
from ops_core.forecasting.scenarios import Forecast
from ops_core.sources.batch import Failure
from ops_core.verification.track_record import TrackRecord

RECENT = pd.Timedelta(days=30)


@dataclass(frozen=True)
class Previous:
    """The report that this one follows: the issue's last revision if it has one, or else the issue before."""

    issued_at: pd.Timestamp
    calls: tuple[Call, ...]
    operations: Mapping[str, Operation]  # the limits that were in force
    site: Site | None = None  # for the factors that were in force


@dataclass(frozen=True)
class Bulletin:
    plan: SitePlan
    forecast: Forecast
    assessment: Assessment
    recent: pd.DataFrame  # fill_gaps rows (time, variable, value, status) of the RECENT span up to the issue
    previous: Previous | None = None
    revision: int = 1  # any later one is sent as AMENDED
    replay: bool = False
    failures: tuple[Failure, ...] = ()  # each origin names its station or feed
    track_record: tuple[TrackRecord, ...] = ()
    model_description: str | None = None
    # Latitude and longitude as each station last reported them, for those that have none in the configuration.
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # Each variable's last measured hour, for a station that has been silent for longer than RECENT.
    last_measured: Mapping[str, pd.Timestamp] = field(default_factory=dict)

    @property
    def issued_at(self) -> pd.Timestamp:
        return self.forecast.scenarios.issued_at
