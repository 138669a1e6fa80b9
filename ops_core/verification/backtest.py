"""The nightly forecast and its calls, replayed once a day over the stored record."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from ops_core.access.assess import assess
from ops_core.access.cautions import Doubted
from ops_core.clock import DAY, HOUR
from ops_core.config.sites import SitePlan
from ops_core.errors import SeawindowError
from ops_core.forecasting.forecast import LOOKBACK, forecast
from ops_core.forecasting.learning import Current, learn, work_due
from ops_core.forecasting.scenarios import Forecast
from ops_core.guidance.runs import Runs
from ops_core.observations.hourly import doubted_rises, hours_known_at
from ops_core.observations.record import Record, site_record
from ops_core.variables import HORIZON_HOURS
from ops_core.verification.results import Backtest, Night
from ops_core.verification.scores import (
    SCORE_COLUMNS,
    SCORES_KEPT_IN_MIND,
    has_drifted,
    score_issue,
    with_verified_skill,
)


@dataclass(frozen=True)
class _Archive:
    """The stations' hours and samples, read as they stood at a past time."""

    plan: SitePlan
    hours: Mapping[str, pd.DataFrame]
    samples: Mapping[str, pd.DataFrame]

    def record(self, as_of: pd.Timestamp, since: pd.Timestamp | None = None) -> Record:
        known = {
            name: hours_known_at(self.hours[name].loc[since:], self.samples[name], station, as_of)
            for name, station in self.plan.stations.items()
        }
        return site_record(self.plan.site, known)

    def doubted(self, as_of: pd.Timestamp) -> Doubted:
        measured_by = self.plan.site.measured_by
        return {
            variable: rise
            for name in set(measured_by.values())
            for variable, rise in doubted_rises(self.samples[name], self.plan.stations[name], as_of).items()
            if measured_by.get(variable) == name
        }


def backtest(
    plan: SitePlan,
    hours: Mapping[str, pd.DataFrame],
    samples: Mapping[str, pd.DataFrame],
    guidance: Sequence[Runs],
    first_day: date,
    last_day: date,
    hour: int,
    update_every_days: int = 30,
    progress: Callable[[int, int], None] | None = None,
) -> Backtest:
    """One issue a day at `hour` UTC, both ends included. It starts with no model, and stores nothing."""
    truth = site_record(plan.site, hours)
    issues = _issues(plan, truth, first_day, last_day, hour, update_every_days)

    nights = []
    for night in _replay(plan, _Archive(plan, hours, samples), guidance, issues, update_every_days):
        nights.append(night)
        if progress:
            progress(len(nights), len(issues))
    return Backtest(plan, nights, truth)


def _replay(
    plan: SitePlan,
    archive: _Archive,
    guidance: Sequence[Runs],
    issues: pd.DatetimeIndex,
    update_every_days: int,
) -> Iterator[Night]:
    current: Current | None = None
    unscored: deque[Forecast] = deque()
    scores = pd.DataFrame(columns=SCORE_COLUMNS)
    for number, as_of in enumerate(issues):
        record = archive.record(as_of, since=as_of - LOOKBACK)
        if unscored and unscored[0].scenarios.issued_at + HORIZON_HOURS * HOUR <= as_of:
            scores = _with(scores, score_issue(unscored.popleft(), record), as_of)
        decision = None
        if number % update_every_days == 0:
            drifted = current is not None and has_drifted(scores, current.model.trained_at)
            if work := work_due(current, record, plan, as_of, drifted):
                decision = learn(work, current, archive.record(as_of), plan, as_of)
                model = decision.model or (current.model if current else None)
                current = Current(model, as_of) if model else None
        issued = with_verified_skill(
            forecast(current.model if current else None, record, guidance, plan, as_of), scores
        )
        unscored.append(issued)
        yield Night.of(issued, assess(issued, record, plan, as_of, archive.doubted(as_of)), record, decision)


def _with(scores: pd.DataFrame, new: pd.DataFrame, as_of: pd.Timestamp) -> pd.DataFrame:
    if scores.empty:
        return new
    scores = scores[scores.issued_at >= as_of - SCORES_KEPT_IN_MIND]
    return scores if new.empty else pd.concat([scores, new], ignore_index=True)


def _issues(
    plan: SitePlan, truth: Record, first_day: date, last_day: date, hour: int, update_every_days: int
) -> pd.DatetimeIndex:
    if first_day > last_day:
        raise SeawindowError(f"The backtest would end on {last_day}, before it begins on {first_day}. Swap the days.")
    if hour not in range(24):
        raise SeawindowError(f"There is no hour {hour} in a day. Give the hour of issue in UTC, from 0 to 23.")
    if update_every_days < 1:
        raise SeawindowError(f"Models cannot be refreshed every {update_every_days} days. Give 1 or more.")
    if truth.own.empty:
        raise SeawindowError(f"Site {plan.id} has no stored hours to replay. Run `seawindow ingest` first.")
    first, last = truth.own.index[np.array([0, -1])]
    issues = pd.date_range(first_day, last_day, tz="UTC") + hour * HOUR
    if issues[0] < first - DAY or issues[-1] > last + HORIZON_HOURS * HOUR:
        raise SeawindowError(
            f"The record of site {plan.id} runs from {first:%Y-%m-%d} to {last:%Y-%m-%d}, so {first_day} to "
            f"{last_day} cannot be replayed. Choose days within it."
        )
    return issues
