"""Accessibility and waiting time by month, from the long record."""

import calendar
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ops_core.access.campaign import Campaign, Finish, finish
from ops_core.access.hindsight import Hindsight, Past
from ops_core.access.loads import AT_THE_LIMIT, loads
from ops_core.access.measured import measures_visibility
from ops_core.access.waiting import waits_for_a_window
from ops_core.access.wording import BLANK, named_operation, plain_table, title
from ops_core.config.operations import Operation
from ops_core.config.sites import SitePlan
from ops_core.errors import SeawindowError
from ops_core.variables import FORECAST_VARIABLES, words

FIGURES = ("workable_share", "window_day_share", "wait_p50_hours", "wait_p90_hours")
MIN_HOURS = 15 * 24  # of a calendar month, measured, before it has figures; and likewise for one year of it
MIN_DAYS = 5  # with an allowed start and every start measured


@dataclass(frozen=True)
class Outlook:
    plan: SitePlan
    first: pd.Timestamp
    last: pd.Timestamp
    months: pd.DataFrame  # operation, month, years, FIGURES each with its _min and _max over the years, note
    notes: tuple[str, ...]
    campaign: Campaign | None
    finishes: Mapping[str, Finish]

    @property
    def heading(self) -> str:
        return (
            f"From the record of {self.first:%d %b %Y} to {self.last:%d %b %Y}. In brackets: the range between years."
        )

    def month_table(self, operation: str) -> pd.DataFrame:
        rows = self.months[self.months.operation == operation]

        def cells(figure: str, scale: int, unit: str) -> list[str]:
            return [
                BLANK
                if np.isnan(value)
                else f"{value:.0f}{unit}" + ("" if np.isnan(low) else f" ({low:.0f}–{high:.0f})")
                for value, low, high in scale * rows[[figure, f"{figure}_min", f"{figure}_max"]].to_numpy()
            ]

        return pd.DataFrame(
            {
                "Month": [calendar.month_abbr[month] for month in rows.month],
                "Years": rows.years.astype(str).tolist(),
                "Workable hours": cells("workable_share", 100, "%"),
                "Window days": cells("window_day_share", 100, "%"),
                "P50 wait": cells("wait_p50_hours", 1, " h"),
                "P90 wait": cells("wait_p90_hours", 1, " h"),
                "Note": rows.note.tolist(),
            }
        )

    @property
    def campaign_heading(self) -> str:
        return f"{self.campaign.jobs} jobs from {self.campaign.first_day:%a %d %b %Y}" if self.campaign else ""

    def campaign_table(self) -> pd.DataFrame:
        rows = [
            [
                title(name, self.plan.operations[name]),
                *(f"{day:%a %d %b %Y}" if day else BLANK for day in (found.p50, found.p90)),
                str(found.years),
                found.note,
            ]
            for name, found in self.finishes.items()
        ]
        return pd.DataFrame(rows, columns=["Operation", "P50 finish", "P90 finish", "Years", "Note"])

    def text(self) -> str:
        parts = ["\n".join([f"Access outlook for {self.plan.name}", self.heading, *self.notes])]
        for name, operation in self.plan.operations.items():
            limits = f"{title(name, operation)}: {operation.summary(self.plan.site.wind_unit)}"
            parts.append(f"{limits}\n{plain_table(self.month_table(name))}")
        if self.campaign:
            parts.append(f"{self.campaign_heading}\n{plain_table(self.campaign_table())}")
        return "\n\n".join(parts)


def outlook(hours: pd.DataFrame, plan: SitePlan, campaign: Campaign | None = None) -> Outlook:
    """`hours` has a column for each variable: measured or filled values, and NaN or no row where there is neither."""
    if not plan.operations:
        raise SeawindowError(
            f"Site {plan.id} has no operation to plan for. Add one to operations under [sites.{plan.id}]."
        )
    if campaign and campaign.operation:
        named_operation(plan, campaign.operation)
    hours = hours.dropna(how="all").asfreq("h")
    if hours.empty:
        raise SeawindowError(
            f"Site {plan.id} has no stored hours to make an outlook from. Run `seawindow ingest` first."
        )
    past = Past(hours, plan.site, plan.wind_height_m)
    months = past.timetable.days[:-1].astype("datetime64[M]").astype(int)
    rows, finishes = [], {}
    for name, operation in plan.operations.items():
        hindsight = Hindsight(past, operation)
        rows += [{"operation": name, **row} for row in _by_month(past, months, hindsight, operation)]
        if campaign and campaign.operation in (None, name):
            finishes[name] = finish(campaign, operation, past, hindsight)
    table = pd.DataFrame(rows)
    table.insert(0, "site", plan.id)
    return Outlook(plan, hours.index[0], hours.index[-1], table, tuple(_notes(hours, plan)), campaign, finishes)


def _by_month(past: Past, months: np.ndarray, hindsight: Hindsight, operation: Operation) -> Iterator[dict]:
    """`months` numbers each hour's local month from January 1970."""
    site = past.timetable.site
    every_load = [one[0] for limits in operation.all_limits for one in loads(limits, past.scenario, site).values()]
    load = np.max(every_load, axis=0)
    waits, start_months = waits_for_a_window(hindsight), months[hindsight.starts]
    _, firsts, day = np.unique(hindsight.days, return_index=True, return_inverse=True)
    # A day counts only if all its starts were measured: a seen window is no proof that unseen days are alike.
    judged = np.bincount(day, ~hindsight.known) == 0
    had_window, day_months = np.bincount(day, hindsight.held)[judged] > 0, start_months[firsts][judged]

    def figures(chosen: np.ndarray) -> list[float] | None:
        these, starts, days = (_positions(one, chosen) for one in (months, start_months, day_months))
        measured = load[these][~np.isnan(load[these])]
        if len(measured) < MIN_HOURS:
            return None
        workable = np.mean(measured <= AT_THE_LIMIT)
        if len(days) < MIN_DAYS:
            return [workable, np.nan, np.nan, np.nan]
        return [workable, had_window[days].mean(), waits[starts].percentile(50), waits[starts].percentile(90)]

    every = np.arange(months[0], months[-1] + 1)
    for month in range(12):
        chosen = every[every % 12 == month]
        pooled, starts = figures(chosen), _positions(start_months, chosen)
        years = np.reshape([found for one in chosen[:, None] if (found := figures(one))], (-1, len(FIGURES)))
        row: dict = {"month": month + 1, "years": len(years)}
        for figure, value, by_year in zip(FIGURES, pooled or [np.nan] * len(FIGURES), years.T, strict=True):
            seen = by_year[~np.isnan(by_year)]
            low, high = (seen.min(), seen.max()) if len(seen) > 1 else (np.nan, np.nan)
            row |= {figure: value, f"{figure}_min": low, f"{figure}_max": high}
        yield row | {"note": _month_note(pooled, len(starts), hindsight.held[starts].any())}


def _positions(sorted_values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    spans = zip(np.searchsorted(sorted_values, chosen), np.searchsorted(sorted_values, chosen + 1), strict=True)
    return np.concatenate([np.empty(0, int), *(np.arange(*span) for span in spans)])


def _month_note(figures: list[float] | None, starts: int, any_window: bool) -> str:
    if figures and not starts:
        return "No allowed start."
    if not figures or np.isnan(figures[1]):
        return "Too little data."
    if not any_window:
        return "No window on record."
    return "Long waits outlast the record." if np.isnan(figures[3]) else ""


def _notes(hours: pd.DataFrame, plan: SitePlan) -> Iterator[str]:
    if plan.site.simulated:
        yield "SIMULATED: this site's record is not real weather."
    operations = plan.operations.values()
    every = [limits for operation in operations for limits in operation.all_limits]
    for variable in FORECAST_VARIABLES:
        share = hours[variable].notna().mean() if variable in hours else 0
        if share < 0.995 and any(variable in operation.variables for operation in operations):
            missing = f"{words(variable)} is missing for {1 - share:.0%} of these hours"
            yield f"{missing}, which count as neither calm nor rough."
    if any(limits.min_visibility_m for limits in every) and not measures_visibility(hours):
        yield "Visibility is not measured here, so its limits are left out and real access is lower."
    if any(limits.max_gust_ms for limits in every) and "wind_gust" not in hours:
        yield "Gusts are not measured here, and are estimated from the mean wind."
