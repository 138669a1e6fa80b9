"""Reasons to hold back a go that the probability alone would give."""

import pandas as pd

from ops_core.access.loads import AT_THE_LIMIT, loads
from ops_core.access.measured import as_scenario
from ops_core.clock import HOUR
from ops_core.config.operations import Operation
from ops_core.config.sites import SitePlan
from ops_core.forecasting.scenarios import Forecast
from ops_core.observations.hourly import Doubted
from ops_core.observations.record import Record
from ops_core.variables import NOUNS

SOON = 3 * HOUR


class Cautions:
    """What the latest readings and the age of the inputs say, as of one hour."""

    def __init__(
        self, forecast: Forecast, record: Record, plan: SitePlan, hour: pd.Timestamp, doubted: Doubted
    ) -> None:
        self._forecast, self._plan, self._hour = forecast, plan, hour
        known = Record(record.own.loc[:hour])
        self._measured_at = {variable: known.latest(variable) for variable in NOUNS}
        self._latest = known.own.loc[hour - plan.calls.max_measurement_age_hours * HOUR :].ffill().tail(1)
        self._rises = pd.DataFrame({variable: value for variable, (_, value) in doubted.items()}, index=[hour])

    def against(self, operation: Operation, *, soon: bool, today: bool) -> str | None:
        """A reading that the forecast starts from counts only soon; what the forecast has not seen counts all day."""
        if soon and (cause := self._outside(operation, self._latest)):
            return f"The latest reading is outside the limit on {cause}."
        return (self._stale(operation) or self._unconfirmed(operation)) if soon or today else None

    def _unconfirmed(self, operation: Operation) -> str | None:
        cause = self._outside(operation, self._rises)
        return cause and f"The latest reading, a steep rise that is not yet confirmed, is outside the limit on {cause}."

    def _outside(self, operation: Operation, reading: pd.DataFrame) -> str | None:
        """The first limit that the reading breaks."""
        if reading.empty:
            return None
        scenario = as_scenario(reading, self._plan.wind_height_m)
        every = (loads(limits, scenario, self._plan.site) for limits in operation.all_limits)
        return next((cause for one in every for cause, load in one.items() if load.item() > AT_THE_LIMIT), None)

    def _stale(self, operation: Operation) -> str | None:
        rules, runs = self._plan.calls, self._forecast.runs
        for variable in operation.variables:
            if (measured_at := self._measured_at[variable]) is None:
                return f"There is no recent {NOUNS[variable]} measurement."
            if (age := self._age_hours(measured_at)) > rules.max_measurement_age_hours:
                return f"The latest {NOUNS[variable]} measurement is {age:.0f} h old."
        if self._plan.guidance and not runs:
            return "No recent guidance has arrived."
        for variable in operation.variables:
            if variable in self._forecast.lapsed:
                return f"There is no usable {NOUNS[variable]} guidance."
            ages = [self._age_hours(run.issued_at) for run in runs if run.variable == variable]
            if ages and min(ages) > rules.max_guidance_age_hours:
                return f"The newest {NOUNS[variable]} guidance is {min(ages):.0f} h old."
        return None

    def _age_hours(self, time: pd.Timestamp) -> float:
        return (self._hour - time) / HOUR
