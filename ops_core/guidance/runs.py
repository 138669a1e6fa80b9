"""A feed's runs, as one array for each variable."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ops_core.clock import HOUR
from ops_core.sources.batch import Feed
from ops_core.variables import GUIDANCE_VARIABLES, HORIZON_HOURS, NEUTRAL_SHEAR, WIND_SPEED, Floats

MAX_LEAD_HOURS = HORIZON_HOURS + 96
MAX_STEP_HOURS = 12  # a wider hole in a run is not bridged
MAY_BE_ZERO = ("wave_direction", "visibility")  # any other exact zero is land, ice or padding, and never a calm


@dataclass(frozen=True)
class Runs:
    """Every stored run of one feed. Callers say what time it is; a run counts only once it is published."""

    feed: Feed
    rows: pd.DataFrame  # issued_at, published_at, valid_at and any guidance variables

    @cached_property
    def published(self) -> pd.Series:
        """When each run became known, by issue time."""
        return self.rows.groupby("issued_at").published_at.max()

    @cached_property
    def _issued_seconds(self) -> NDArray[np.int64]:
        return _seconds(self.published.index)

    @cached_property
    def _published_seconds(self) -> NDArray[np.int64]:
        return _seconds(self.published)

    @cached_property
    def by_lead(self) -> dict[str, Floats]:
        """For each variable that the feed has: runs by whole hours since the hour of issue."""
        run = self.published.index.get_indexer(self.rows.issued_at)
        lead = ((self.rows.valid_at.dt.ceil("h") - self.rows.issued_at.dt.floor("h")) // HOUR).to_numpy()
        near = (lead >= 0) & (lead < MAX_LEAD_HOURS)
        arrays = {}
        for variable in self.rows.columns.intersection(GUIDANCE_VARIABLES):
            values = self.rows[variable].to_numpy(float)
            blank = (values == 0) & (variable not in MAY_BE_ZERO)
            if (given := near & np.isfinite(values) & ~blank).any():
                table = np.full((len(self.published), MAX_LEAD_HOURS), np.nan, np.float32)
                table[run[given], lead[given]] = values[given]
                arrays[variable] = bridged(table, MAX_STEP_HOURS, circular=variable.endswith("direction"))
        return arrays

    @cached_property
    def first_issued(self) -> dict[str, pd.DatetimeIndex]:
        """For each variable and run, when its values were first issued.

        Resellers pass on an old run under a new issue time when the model is late, and it is no fresher for that.
        """
        issued = self.published.index
        lead = np.diff(self._issued_seconds // 3600)[:, None] + np.arange(MAX_LEAD_HOURS)
        origins = {}
        for variable, table in self.by_lead.items():
            before = np.take_along_axis(table[:-1], lead.clip(0, MAX_LEAD_HOURS - 1), axis=1)
            moved = np.abs(table[1:] - before)
            compared = np.isfinite(moved).sum(axis=1)
            repeats = (compared >= 12) & ((moved < 0.005).sum(axis=1) > 0.75 * compared)
            origins[variable] = issued[np.maximum.accumulate(np.arange(len(issued)) * np.append(True, ~repeats))]
        return origins

    def newest(self, variable: str, times: pd.DatetimeIndex, min_age: pd.Timedelta = 0 * HOUR) -> NDArray[np.intp]:
        """For each time, the newest run with this variable that is published and at least so old; -1 for none."""
        if variable not in self.by_lead:
            return np.full(len(times), -1)
        usable = np.flatnonzero(np.isfinite(self.by_lead[variable]).any(axis=1))
        known = np.maximum(self._published_seconds, self._issued_seconds + min_age.total_seconds())[usable]
        order = np.argsort(known, kind="stable")
        newest_so_far = np.append(np.maximum.accumulate(usable[order]), -1)
        return newest_so_far[np.searchsorted(known[order], _seconds(times), side="right") - 1]

    def said(self, variable: str, times: pd.DatetimeIndex, leads: NDArray, min_age: pd.Timedelta = 0 * HOUR) -> Floats:
        """Times by leads: what the newest run said of each hour, or the run before it where the newest is silent."""
        values = np.full((len(times), len(leads)), np.nan, np.float32)
        newest = self.newest(variable, times, min_age)
        if (newest < 0).all():
            return values
        issued, published, at = self._issued_seconds // 3600, self._published_seconds, _seconds(times)
        for run in (newest - 1, newest):
            lead = (at // 3600 - issued[np.maximum(run, 0)])[:, None] + leads
            known = (run >= 0) & (published[np.maximum(run, 0)] <= at)
            found = self.by_lead[variable][np.maximum(run, 0)[:, None], lead.clip(0, MAX_LEAD_HOURS - 1)]
            np.copyto(values, found, where=known[:, None] & (lead >= 0) & (lead < MAX_LEAD_HOURS) & np.isfinite(found))
        return values

    def to_station(self, variable: str, wind_height_m: float | None) -> float:
        """The factor that brings the feed's values to the station's height."""
        if variable != WIND_SPEED or wind_height_m is None:
            return 1
        return (wind_height_m / self.feed.wind_height_m) ** NEUTRAL_SHEAR


def _seconds(times: pd.Series | pd.Index) -> NDArray[np.int64]:
    return times.to_numpy("datetime64[s]").view(np.int64)


def bridged(table: Floats, max_step_hours: int, circular: bool = False) -> Floats:
    """Join the values in each row by straight lines; directions go the short way round."""
    columns = np.arange(table.shape[1])
    given = np.isfinite(table)
    before = np.maximum.accumulate(np.where(given, columns, 0), axis=1)
    after = np.minimum.accumulate(np.where(given, columns, columns[-1])[:, ::-1], axis=1)[:, ::-1]
    start, end = (np.take_along_axis(table, index, axis=1) for index in (before, after))
    change = (end - start + 180) % 360 - 180 if circular else end - start
    line = start + change * (columns - before) / np.maximum(after - before, 1)
    return np.where(after - before <= max_step_hours, line % 360 if circular else line, np.nan).astype(np.float32)
