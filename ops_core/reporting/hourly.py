"""The forecast hour by hour: two days as a table, and all of it as CSV."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ops_core.clock import HOUR
from ops_core.reporting.bulletin import Bulletin
from ops_core.reporting.page import BLANK
from ops_core.reporting.spreadsheet import to_csv
from ops_core.reporting.wording import chance, full_day, one_line
from ops_core.variables import WAVE_HEIGHT, WIND_SPEED

TABLE_HOURS = 48
_TABLE_COLUMNS = 7  # as many as fit beside the time on a phone
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


@dataclass(frozen=True)
class Column:
    title: str
    unit: str
    cells: list[str]


@dataclass(frozen=True)
class HourlyTable:
    columns: list[Column]
    days: dict[str, list[tuple[str, list[str]]]]  # each row is a time, and a cell for each column


def hourly_frame(bulletin: Bulletin) -> pd.DataFrame:
    """SI values at the station, by the start of their hour, which is when a job that covers the hour could depart."""
    scenarios = bulletin.forecast.scenarios
    columns = {}
    for variable in bulletin.scales:
        if variable in scenarios.trajectories:
            deciles = scenarios.deciles(variable)
            columns |= {f"{variable}_{decile}": deciles[decile].to_numpy() for decile in ("q10", "q50", "q90")}
    if "gust_factor" in scenarios.fields and f"{WIND_SPEED}_q50" in columns:
        columns["wind_gust"] = columns[f"{WIND_SPEED}_q50"] * scenarios.fields["gust_factor"]
    columns |= {
        name: scenarios.fields[name]
        for name in ("peak_period", "wave_direction", "visibility")
        if name in scenarios.fields
    }
    return pd.DataFrame(columns, index=scenarios.times - HOUR, dtype=float).dropna(axis=1, how="all")


def _start_chances(bulletin: Bulletin, starts: pd.Index) -> pd.DataFrame:
    by_operation = bulletin.assessment.windows.pivot(index="start_at", columns="operation", values="probability")
    return by_operation.reindex(index=starts, columns=list(bulletin.plan.operations)).astype(float)


def hourly_table(bulletin: Bulletin, frame: pd.DataFrame) -> HourlyTable:
    frame = frame.iloc[:TABLE_HOURS]

    def written(values: pd.Series, write: Callable[[float], str], blank: str = BLANK) -> list[str]:
        return [blank if np.isnan(value) else write(value) for value in values.tolist()]

    columns = []
    for variable, scale in bulletin.scales.items():
        if f"{variable}_q50" in frame:
            likely, high = (written(frame[f"{variable}_{decile}"], scale.number) for decile in ("q50", "q90"))
            columns.append(Column(scale.name, scale.unit, [f"{a} ({b})" for a, b in zip(likely, high, strict=True)]))
        if variable == WAVE_HEIGHT and "peak_period" in frame:
            columns.append(Column("Period", "s", written(frame.peak_period, "{:.0f}".format)))
        if variable == WAVE_HEIGHT and "wave_direction" in frame:
            columns.append(Column("From", "", written(frame.wave_direction, lambda deg: _COMPASS[round(deg / 45) % 8])))
        if variable == WIND_SPEED and "wind_gust" in frame:
            columns.append(Column("Gust", scale.unit, written(frame.wind_gust * scale.per_si_unit, "{:.0f}".format)))
    if "visibility" in frame:
        kilometres = np.floor(frame.visibility / 100) / 10
        columns.append(Column("Vis", "km", written(kilometres, lambda km: "10+" if km >= 10 else f"{km:.1f}")))
    for name, chances in list(_start_chances(bulletin, frame.index).items())[: _TABLE_COLUMNS - len(columns)]:
        columns.append(Column(one_line(bulletin.title_of(name), 24), "start", written(chances, chance, "")))

    days: dict[str, list[tuple[str, list[str]]]] = {}
    for start, *cells in zip(frame.index, *(column.cells for column in columns), strict=True):
        days.setdefault(full_day(bulletin.local.day_of(start)), []).append((bulletin.local.clock(start), cells))
    return HourlyTable(columns, days if columns else {})


def hourly_csv(bulletin: Bulletin, frame: pd.DataFrame) -> str:
    starts = frame.index.tz_convert(bulletin.plan.site.timezone)
    columns = {"hour_start": starts, "hour_end": starts + HOUR}
    units = {"peak_period": "s", "wave_direction": "deg", "visibility": "m"}
    for name, values in frame.items():
        if name in units:
            columns[f"{name}_{units[name]}"] = values.round(1).to_numpy()
        else:
            scale = bulletin.scales[WIND_SPEED if name.startswith("wind") else WAVE_HEIGHT]
            columns[f"{name}_{scale.unit.replace('/', '')}"] = (values * scale.per_si_unit).round(2).to_numpy()
    for name, chances in _start_chances(bulletin, frame.index).items():
        columns[f"probability_{name}"] = chances.round(4).to_numpy()
    return to_csv(pd.DataFrame(columns))
