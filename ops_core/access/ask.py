"""The best starts for a one-off job, from the scenarios of the latest issue."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ops_core.access.assess import assess
from ops_core.access.call import Call, Verdict
from ops_core.access.timetable import Timetable
from ops_core.access.windows import Windows
from ops_core.access.wording import BLANK, chance, named_operation, plain_table, title
from ops_core.clock import HOUR
from ops_core.config.operations import Operation
from ops_core.config.sites import SitePlan
from ops_core.errors import SeawindowError
from ops_core.forecasting.scenarios import Forecast
from ops_core.observations.hourly import Doubted
from ops_core.observations.record import Record

JOB = "This job"
OPTIONS = {
    "duration_hours": "--hours",
    "max_wave_height_m": "--max-wave-height",
    "max_wind_speed_ms": "--max-wind-speed",
    "max_gust_ms": "--max-gust",
    "wind_height_m": "--wind-height",
    "min_visibility_m": "--min-visibility",
}


@dataclass(frozen=True)
class Answer:
    plan: SitePlan
    operation: Operation
    issued_at: pd.Timestamp
    calls: tuple[Call, ...]  # one for each day, with its best start
    chance_by_day: tuple[float | None, ...]  # of at least one window that starts on that day or before

    @property
    def lines(self) -> list[str]:
        site = self.plan.site
        place = self.plan.name + (" (SIMULATED)" if site.simulated else "")
        return [
            f"{title(JOB, self.operation)} at {place}: {self.operation.summary(site.wind_unit)}",
            f"From the forecast issued {self._local(self.issued_at):%a %d %b %Y %H:%M %Z}. Times are {site.timezone}.",
            self._headline(),
        ]

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            [
                f"{call.day:%a %d %b}",
                call.verdict.upper() if call.verdict is not Verdict.NO_START else BLANK,
                f"{self._local(call.depart_at):%H:%M}" if call.depart_at else BLANK,
                BLANK if call.probability is None else chance(call.probability),
                f"{self._local(call.latest_return_at):%a %H:%M}" if call.latest_return_at else BLANK,
                call.limited_by or BLANK,
                BLANK if by_then is None else chance(by_then),
            ]
            for call, by_then in zip(self.calls, self.chance_by_day, strict=True)
        ]
        columns = ["Day", "Call", "Best start", "Chance", "Latest return", "Limit", "Any window by then"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def notes(self) -> list[str]:
        days: dict[str, list[str]] = {}
        for call in self.calls:
            if call.reason:
                days.setdefault(call.reason, []).append(f"{call.day:%a}")
        notes = [f"{', '.join(these)}: {reason}" for reason, these in days.items()]
        if uncorrected := sorted({word for call in self.calls for word in call.uncorrected}):
            notes.append(f"From uncorrected guidance: {', '.join(uncorrected)}.")
        return notes

    def text(self) -> str:
        return "\n".join([*self.lines, "", plain_table(self.table), "", *self.notes]).rstrip()

    def _headline(self) -> str:
        go = [call for call in self.calls if call.verdict is Verdict.GO]
        marginal = [call for call in self.calls if call.verdict is Verdict.MARGINAL]
        best = go[0] if go else max(marginal, key=lambda call: call.probability or 0, default=None)
        if best is None or best.depart_at is None:
            judged = any(call.probability is not None for call in self.calls)
            return "No go or marginal start in this forecast." if judged else "No start can be assessed."
        start = f"{self._local(best.depart_at):%a %d %b %H:%M}, {chance(best.probability or 0)}"
        return f"First go: {start}." if go else f"No go. The best marginal start is {start}."

    def _local(self, time: pd.Timestamp) -> pd.Timestamp:
        return time.tz_convert(self.plan.site.timezone)


def chosen_operation(plan: SitePlan, name: str | None, **options: object) -> Operation:
    """A configured operation, changed by any options that are not None; or one made of the options alone."""
    given = {key: value for key, value in options.items() if value is not None}
    if name is None and not any(given.values()):
        raise SeawindowError(
            f"Say which job: name an operation ({', '.join(plan.operations) or 'this site has none'}), "
            "or give a duration and at least one limit."
        )
    configured = named_operation(plan, name) if name else None
    if configured is None and "duration_hours" not in given:
        raise SeawindowError("Say how long the job takes, with --hours.")
    if configured and configured.steps and "duration_hours" in given:
        raise SeawindowError(f'Operation "{name}" takes its length from its steps. Leave --hours out.')
    settings = configured.model_dump(exclude_defaults=True) | {"name": configured.name or name} if configured else {}
    if "max_wave_height_m" in given:
        settings.pop("wave_curves", None)
    try:
        return Operation.model_validate(settings | given)
    except ValidationError as error:
        fault = error.errors()[0]
        where = f"{fault['loc'][0]} = {fault['input']}: " if fault["loc"] else ""
        message = where + fault["msg"].removeprefix("Value error, ").replace(" wave_curves,", "")
        for key, option in OPTIONS.items():
            message = message.replace(f"{key} =", option).replace(key, option)
        raise SeawindowError(f"That job cannot be assessed: {message}.") from None


def ask(
    forecast: Forecast,
    record: Record,
    operation: Operation,
    plan: SitePlan,
    now: pd.Timestamp,
    doubted: Doubted | None = None,
) -> Answer:
    """The calls that a report would make for this job now, and the chance of getting it done by each day."""
    scenarios = forecast.scenarios
    age_hours = (now - scenarios.issued_at) / HOUR
    if not 0 <= age_hours <= plan.calls.expires_after_hours:
        raise SeawindowError(
            f"The latest forecast for {plan.name} was issued at {scenarios.issued_at:%Y-%m-%d %H:%M} UTC, and holds "
            f"for {plan.calls.expires_after_hours} h from then. Run `seawindow run` for a new one."
        )
    calls = assess(forecast, record, replace(plan, operations={JOB: operation}), now, doubted).calls
    timetable = Timetable(plan.site, scenarios.issued_at, scenarios.hours)
    windows = Windows(scenarios, operation, plan.site)
    starts = timetable.starts(operation)
    starts = starts[(starts >= age_hours) & (starts <= windows.last_start)]
    starts = starts[windows.known(starts)]
    holds = windows.unbroken(starts)
    so_far = [timetable.days[starts] <= np.datetime64(call.day) for call in calls]
    chances = tuple(float(holds[these].any(axis=0).mean()) if these.any() else None for these in so_far)
    return Answer(plan, operation, scenarios.issued_at, calls, chances)
