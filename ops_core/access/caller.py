"""From one operation's window probabilities to its call for each day."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from ops_core.access.call import Call, Verdict
from ops_core.access.cautions import SOON, Cautions
from ops_core.access.timetable import Offsets, Timetable
from ops_core.access.windows import Windows
from ops_core.config.operations import WEEKDAYS, Operation
from ops_core.forecasting.scenarios import Forecast
from ops_core.variables import FORECAST_VARIABLES

AS_GOOD = 0.0101  # one point of probability is less than the scenarios can resolve, and no reason to leave later


def skill_hours(forecast: Forecast, operation: Operation) -> int:
    """The lead to which every variable that limits the operation is forecast better than by climatology."""
    variables = operation.variables or [name for name in FORECAST_VARIABLES if name in forecast.skill_hours]
    return min((forecast.skill_hours.get(variable, 0) for variable in variables), default=0)


class Caller:
    """`timetable` begins at the forecast's issue and reaches past its horizon."""

    def __init__(
        self, name: str, operation: Operation, forecast: Forecast, timetable: Timetable, cautions: Cautions
    ) -> None:
        self.name, self.operation, self.timetable, self.cautions = name, operation, timetable, cautions
        self.windows = Windows(forecast.scenarios, operation, timetable.site)
        self.skill_hours = skill_hours(forecast, operation)
        self._available = timetable.hours_available(operation)
        self._allowed = timetable.starts(operation)
        self.starts = self._allowed[self._allowed <= self.windows.last_start]
        self.probability = self.windows.probability(self.starts)
        raw = replace(forecast.scenarios, trajectories={name: one[None] for name, one in forecast.raw_guidance.items()})
        self._raw_holds = Windows(raw, operation, timetable.site).probability(self.starts)

    def call(self, day: date, now: pd.Timestamp) -> Call:
        times, days = self.timetable.times, self.timetable.days
        first_start = times.searchsorted(now)
        allowed = self._allowed[days[self._allowed] == np.datetime64(day)]
        if not (allowed >= first_start).any():
            return Call(self.name, day, Verdict.NO_START, reason=self._why_no_start(day, now))
        offered = (days[self.starts] == np.datetime64(day)) & (self.starts >= first_start)
        if not offered.any():
            return Call(self.name, day, Verdict.UNKNOWN, reason="The job would end beyond the forecast.")
        starts, probability = self.starts[offered], self.probability[offered]
        if np.isnan(probability).all():
            return self._unknown(day, starts)
        call = self._best(day, starts, probability, now)
        if call.verdict is Verdict.NO_GO and np.isnan(probability).any():
            unassessed = starts[np.isnan(probability)]
            if self.windows.unbroken(unassessed).mean(axis=1).max() >= self.operation.marginal_probability:
                return self._unknown(day, unassessed)
        return self._beside_raw_guidance(call, starts, self._raw_holds[offered])

    def _best(self, day: date, starts: Offsets, probability: np.ndarray, now: pd.Timestamp) -> Call:
        operation, times = self.operation, self.timetable.times
        go = (probability >= operation.go_probability) & (starts + operation.window_hours <= self.skill_hours)
        best = self._earliest_of_the_best(np.where(go, probability, np.nan) if go.any() else probability)
        start, chance = int(starts[best]), float(probability[best])
        is_today = day == self._local_day(now)
        verdict, reason, spare = Verdict.NO_GO, None, None
        if go.any():
            reason = self.cautions.against(operation, soon=times[start] - now <= SOON, today=is_today)
            verdict, spare = (Verdict.MARGINAL, None) if reason else (Verdict.GO, self._spare_hours(start))
        elif (starts[0] if is_today else starts[len(starts) // 2]) >= self.skill_hours:
            verdict, reason = Verdict.OUTLOOK, self._beyond_skill("This is")
        elif chance >= operation.marginal_probability:
            verdict = Verdict.MARGINAL
            reason = self._beyond_skill("The job ends") if chance >= operation.go_probability else None
        returns = start + operation.trip_hours
        return Call(
            self.name,
            day,
            verdict,
            probability=chance,
            depart_at=times[start],
            return_at=times[returns],
            latest_return_at=None if spare is None else times[returns + spare],
            limited_by=self.windows.limited_by(start),
            reason=reason,
            uncorrected=self._uncorrected(start),
        )

    def _earliest_of_the_best(self, probability: np.ndarray) -> int:
        best, operation = np.nanmax(probability), self.operation
        reached = [level for level in (operation.marginal_probability, operation.go_probability) if best >= level]
        return int(np.argmax(probability >= max([best - AS_GOOD, *reached])))

    def _spare_hours(self, start: int) -> int:
        """How much longer the trip can be and still be a go, within the timetable and the forecast's skill."""
        reach = min(self.skill_hours, self.windows.scenarios.hours) - self.operation.window_hours - start
        extra = np.arange(1, min(reach, self._available[start] - self.operation.trip_hours) + 1)
        still_go = self.windows.probability(np.full(len(extra), start), extra) >= self.operation.go_probability
        return int(np.logical_and.accumulate(still_go).sum())

    def _unknown(self, day: date, starts: Offsets) -> Call:
        reason = self.windows.why_unknown(starts[:1])[0]
        chance = self.windows.unbroken(starts).mean(axis=1).max()
        if chance < self.operation.marginal_probability:
            reason += f" The other limits alone leave at best {chance:.0%}."
        return Call(self.name, day, Verdict.UNKNOWN, reason=reason)

    def _beside_raw_guidance(self, call: Call, starts: Offsets, holds: np.ndarray) -> Call:
        workable = starts[holds == 1]
        if len(workable):
            # The middle one: the first lies on the edge of the window, which no planner would pick.
            depart_at = self.timetable.times[workable[len(workable) // 2]]
            return replace(call, raw_guidance_go=True, raw_guidance_depart_at=depart_at)
        return call if np.isnan(holds).all() else replace(call, raw_guidance_go=False)

    def _uncorrected(self, start: int) -> tuple[str, ...]:
        every, fields = self.operation.all_limits, self.windows.scenarios.fields
        rests_on = (
            ("period", "peak_period", any(limits.by_period for limits in every)),
            ("direction", "wave_direction", any(limits.by_direction for limits in every)),
            ("gust", "gust_factor", any(limits.max_gust_ms for limits in every)),
            ("visibility", "visibility", any(limits.min_visibility_m for limits in every)),
        )
        hours = slice(start, start + self.operation.window_hours)
        return tuple(
            word for word, name, used in rests_on if used and name in fields and np.isfinite(fields[name][hours]).any()
        )

    def _beyond_skill(self, subject: str) -> str:
        if not self.skill_hours:
            return "The forecast has not yet shown skill at this site."
        return f"{subject} beyond the {self.skill_hours} h for which the forecast has skill here."

    def _why_no_start(self, day: date, now: pd.Timestamp) -> str:
        if WEEKDAYS[day.weekday()] not in self.operation.working_days:
            return "Not a working day."
        if day == self._local_day(now) and len(self._allowed):
            return "No departure is left today."
        if self.operation.daylight_only:
            return "Too little daylight for the job."
        return "No departure on the hour fits the working hours."

    def _local_day(self, time: pd.Timestamp) -> date:
        return time.tz_convert(self.timetable.site.timezone).date()
