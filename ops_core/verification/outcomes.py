"""What became of calls and windows, by the measurements alone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ops_core.access.call import Call, Verdict
from ops_core.access.hindsight import Hindsight, Past
from ops_core.config.operations import Operation
from ops_core.config.sites import Site
from ops_core.guidance.runs import bridged
from ops_core.observations.record import Record
from ops_core.variables import NEUTRAL_SHEAR, Floats

MAX_BRIDGED_HOURS = 2  # so that a three-hourly station can be verified


@dataclass(frozen=True)
class Tally:
    go_calls: int = 0  # that could be verified
    go_calls_held: int = 0
    windows: int = 0  # days on which the measurements show a window
    windows_missed: int = 0  # of those, the days not called go


@dataclass(frozen=True)
class Outcome:
    """One day's call. `held` is None without a departure or the measurements to judge it."""

    go: bool
    held: bool | None
    had_window: bool


def tally(outcomes: Iterable[Outcome]) -> Tally:
    outcomes = list(outcomes)
    verified = [outcome.held for outcome in outcomes if outcome.go and outcome.held is not None]
    called = [outcome.go for outcome in outcomes if outcome.had_window]
    return Tally(len(verified), sum(verified), len(called), len(called) - sum(called))


def _without_short_gaps(hours: pd.DataFrame) -> pd.DataFrame:
    joined = {
        name: bridged(hours[name].to_numpy(float)[None], MAX_BRIDGED_HOURS + 1, circular=name.endswith("direction"))[0]
        for name in hours.columns
    }
    return pd.DataFrame(joined, index=hours.index)


class Referee:
    """Judges by the best estimate of the weather, where a call errs on the safe side. The record is not empty."""

    def __init__(self, record: Record, wind_height_m: float | None) -> None:
        self._hours, self._wind_height_m = _without_short_gaps(record.own), wind_height_m
        self._pasts: dict[Site, Past] = {}
        self._hindsights: dict[tuple[Operation, Site], Hindsight] = {}

    def _hindsight(self, operation: Operation, site: Site) -> Hindsight:
        if site not in self._pasts:
            self._pasts[site] = Past(self._hours, site, self._wind_height_m, NEUTRAL_SHEAR)
        if (operation, site) not in self._hindsights:
            self._hindsights[operation, site] = Hindsight(self._pasts[site], operation)
        return self._hindsights[operation, site]

    def windows(self, starts: pd.Series, operation: Operation, site: Site) -> Floats:
        """1 where the window held, 0 where it did not, and NaN where any hour of it was not measured."""
        seen = self._hindsight(operation, site)
        return pd.Series(np.where(seen.known, seen.held, np.nan), seen.times).reindex(starts).to_numpy()

    def call(
        self, call: Call, issued_at: pd.Timestamp, operation: Operation, site: Site
    ) -> tuple[Outcome, Outcome | None]:
        """Ours, and that of raw guidance where there was any. A limit seen to break fails a call despite any gap."""
        seen = self._hindsight(operation, site)
        day = np.datetime64(call.day)
        first, last = np.searchsorted(seen.days, [day, day + 1])
        had_window = bool(seen.held[max(first, seen.times.searchsorted(issued_at)) : last].any())

        def outcome(go: bool, depart_at: pd.Timestamp | None) -> Outcome:
            if depart_at is None or depart_at not in seen.times:
                return Outcome(go, None, had_window)
            start = seen.times.get_loc(depart_at)
            return Outcome(go, bool(seen.held[start]) if seen.known[start] or seen.broken[start] else None, had_window)

        raw = None if call.raw_guidance_go is None else outcome(call.raw_guidance_go, call.raw_guidance_depart_at)
        return outcome(call.verdict is Verdict.GO, call.depart_at), raw
