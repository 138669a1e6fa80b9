"""Reasons to hold back a go that the probability alone would give."""

from collections.abc import Mapping

import pandas as pd

from ops_core.access.loads import AT_THE_LIMIT, loads
from ops_core.access.measured import as_scenario
from ops_core.clock import HOUR
from ops_core.config.operations import Operation
from ops_core.config.sites import SitePlan
from ops_core.forecasting.scenarios import Forecast
from ops_core.observations.record import Record
from ops_core.variables import WAVE_HEIGHT, WIND_SPEED

SOON = 3 * HOUR
NOUNS = {WIND_SPEED: "wind", WAVE_HEIGHT: "wave"}

# By variable, a newest reading that quality control left out as too steep a rise. It may yet prove real.
Doubted = Mapping[str, tuple[pd.Timestamp, float]]


class Cautions:
    """What the latest readings and the age of the inputs say, as of one hour."""

    def __init__(
        self, forecast: Forecast, record: Record, plan: SitePlan, hour: pd.Timestamp, doubted: Doubted
    ) -> None:
        self._forecast, self._plan, self._hour = forecast, plan, hour
        known = Record(record.own.loc[:hour])
        self._measured_at = {variable: known.latest(variable) for variable in NOUNS}
        latest = known.own.loc[hour - plan.calls.max_measurement_age_hours * HOUR :].ffill().tail(1)
        latest = latest.assign(**{variable: value for variable, (_, value) in doubted.items()})
        self._reading = as_scenario(latest, plan.wind_height_m) if len(latest) else None

    def over_the_limit(self, operation: Operation) -> str | None:
        if self._reading is None:
            return None
        for limits in operation.all_limits:
            for cause, load in loads(limits, self._reading, self._plan.site).items():
                if load.item() > AT_THE_LIMIT:
                    return f"The latest reading is outside the limit on {cause}."
        return None

    def stale(self, operation: Operation) -> str | None:
        rules, runs = self._plan.calls, self._forecast.runs
        for variable in operation.variables:
            if (measured_at := self._measured_at[variable]) is None:
                return f"There is no recent {NOUNS[variable]} measurement."
            if (age := self._age_hours(measured_at)) > rules.max_measurement_age_hours:
                return f"The latest {NOUNS[variable]} measurement is {age:.0f} h old."
        if self._plan.guidance and not runs:
            return "No recent guidance has arrived."
        for variable in operation.variables:
            ages = [self._age_hours(run.issued_at) for run in runs if run.variable == variable]
            if ages and min(ages) > rules.max_guidance_age_hours:
                return f"The newest {NOUNS[variable]} guidance is {min(ages):.0f} h old."
        return None

    def _age_hours(self, time: pd.Timestamp) -> float:
        return (self._hour - time) / HOUR
