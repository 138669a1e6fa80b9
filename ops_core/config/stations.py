"""Where measurements come from."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from ops_core.config.section import Height, Latitude, LocalPath, Longitude, Section, Url, Zone


class TableLayout(Section):
    """What a table does not say about itself."""

    columns: dict[str, str] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)
    timezone: Zone | None = None
    day_first: bool | None = None


class Period(Section):
    """A stretch in which the station differed from today's."""

    start: date | datetime | None = None
    end: date | datetime | None = None
    id: str | None = None
    wind_height_m: Height | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)


class Exclusion(Section):
    start: date | datetime
    end: date | datetime
    reason: str


class Station(TableLayout):
    source: Literal["erddap", "ndbc", "files"]
    id: str | None = None
    name: str | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    wind_height_m: Height | None = None
    url: Url | None = None
    dataset: str = "IWBNetwork"
    path: LocalPath | None = None
    format: Literal["table", "ndbc"] = "table"
    stamps: Literal["start", "end"] | None = None
    deadline_seconds: float = Field(120, gt=0)
    periods: tuple[Period, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
