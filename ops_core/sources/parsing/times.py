"""From a table's time columns to UTC."""

import re

import numpy as np
import pandas as pd

from ops_core.clock import HOUR
from ops_core.config.stations import TableLayout
from ops_core.sources.parsing.dates import (
    SECONDS_A_DAY,
    clock_readings,
    counted_readings,
    day_order,
    offset_seconds,
    split_stamps,
)
from ops_core.sources.parsing.grid import Grid
from ops_core.sources.parsing.names import choose
from ops_core.sources.parsing.numbers import numbers
from ops_core.sources.parsing.unclear import Unclear, quoted

_OFFSET = r"[-+] ?\d\d?(?::?\d\d)?"
# Not "GMT/BST", and not an offset in a form that would be only half understood.
_UTC = rf"(?<![a-z/])(?:UTC|GMT)(?![a-z]) ?({_OFFSET})?(?! ?[-+/\u2212\u2013]|[.:]?\d)"
_ZONE_IN_PREAMBLE = re.compile(
    rf"(?:time ?zone|offset from UTC|times?(?: ?stamps)? (?:are )?in)[\s:=,;\"(]*(?:{_UTC}|([-+]\d\d?:\d\d))",
    re.IGNORECASE,
)
_LARGEST_SECONDS = 9e9  # from 1970; beyond this, zones cannot be applied


def sample_times(grid: Grid, rows: pd.Index, layout: TableLayout) -> pd.Series:
    """The UTC time of each row, NaT where it has none, from one column or from several."""
    chosen = choose(grid.names, layout.columns, ("time", "date", "year", "month", "day", "hour", "minute"))
    cells = {role: grid.cells.loc[rows, position] for role, position in chosen.items()}
    if {"year", "month", "day"} <= cells.keys():
        year, month, day = (_whole(cells[role], 2) for role in ("year", "month", "day"))
        cells.setdefault("date", year + "-" + month + "-" + day)
    if "hour" in cells and "date" in cells:
        minutes = _whole(cells["minute"], 2) if "minute" in cells else ""
        cells.setdefault("time", _whole(cells["hour"], 2) + minutes)
    if not cells.keys() & {"time", "date"}:
        raise Unclear(f"none of {quoted(grid.names, 30)} is plainly the time", 'columns = { time = "..." }')
    texts = cells["time" if "time" in cells else "date"]
    if {"time", "date"} <= cells.keys():
        texts = _with_dates(cells["time"], cells["date"], grid, chosen, "time" in layout.columns)
    positions = [chosen["time"]] if texts is cells.get("time") and "time" in chosen else list(chosen.values())
    (readings,) = read_stamps(grid, [texts], positions, layout)
    if (
        not np.nansum(readings.seconds.to_numpy() % SECONDS_A_DAY)
        and readings.seconds.dropna().duplicated().mean() > 0.5
    ):
        raise Unclear("its stamps have no time of day", 'columns = { date = "...", time = "..." }')
    return in_utc(grid, readings, positions, layout, runs=pd.Series(0, rows))


def _whole(cells: pd.Series, digits: int) -> pd.Series:
    return cells.astype(str).str.strip().str.removesuffix(".0").str.zfill(digits)


def _with_dates(times: pd.Series, dates: pd.Series, grid: Grid, chosen: dict[str, int], named: bool) -> pd.Series:
    """Whole stamps, where the time column holds only the time of day."""
    counts = pd.Series(numbers(times.dropna().head(500)))
    if split_stamps(times.dropna().head(50)).day.notna().any() or counts.median() > 240_000:
        if "date" in chosen and not named and dates.dropna().head(500).str.contains(r"[1-9]\d?:\d\d").any():
            rivals = [grid.names[chosen[role]] for role in ("time", "date") if role in chosen]
            raise Unclear(f"any of {quoted(rivals)} could be time", f'columns = {{ time = "{rivals[0]}" }}')
        return times
    if (serial := _counted(dates.ffill())) is not None:  # Excel's days, and perhaps its fractions of a day
        if counts.max() < 1:
            return pd.Series(numbers(dates.ffill()) + numbers(times), times.index)
        dates = pd.to_datetime(serial.seconds, unit="s", errors="coerce").astype(str)
    if counts.max() > 24:  # 930 is 09:30, so 10 is 00:10
        times = _whole(times, 6 if counts.max() > 2400 else 4)
    days = split_stamps(dates.ffill()).day.astype(str)  # a sheet may give each date only once
    return days.fillna(dates) + " " + times.astype(str)


def read_stamps(grid: Grid, columns: list[pd.Series], positions: list[int], layout: TableLayout) -> list[pd.DataFrame]:
    """Clock readings for each column of stamps. One order of day and month holds for them all."""
    if origin := re.search(r"\w+ since (?!1970-01-01)\S+", _heading(grid, positions)):
        raise Unclear(f'its times are in "{origin[0]}". Write times like 2024-05-31 14:00')
    counted = [_counted(texts) for texts in columns]
    written = {at: split_stamps(texts.astype(str)) for at, texts in enumerate(columns) if counted[at] is None}
    days = [day for stamps in written.values() for day in stamps.day.dropna().unique()]
    day_first = day_order(days, layout.day_first, _heading(grid, positions))
    readings = [clock_readings(written[at], day_first) if found is None else found for at, found in enumerate(counted)]
    for texts, found in zip(columns, readings, strict=True):
        if found.seconds.hasnans:
            _refuse_unreadable(grid, texts, found.seconds.isna(), layout)
    return readings


def _counted(texts: pd.Series) -> pd.DataFrame | None:
    head = [re.fullmatch(r"[\d\s.,e+]+", str(text)) for text in texts.iloc[:200].dropna().tolist()[:50]]
    return counted_readings(numbers(texts), texts.index) if sum(map(bool, head)) > len(head) / 2 else None


def _refuse_unreadable(grid: Grid, texts: pd.Series, unread: pd.Series, layout: TableLayout) -> None:
    """Totals, notes and a garbled line are passed over. Many rows of values without a time are a misreading."""
    suspects = grid.cells.loc[unread.index[unread]]
    has_value = np.any([np.isfinite(numbers(suspects[position])) for position in suspects], axis=0)
    lost = texts[unread][has_value].fillna("").astype(str)
    lost = lost[~lost.str.match(r"\s*#|[^\d]+$")]
    if len(lost) > max(2, len(texts) / 100) or (len(lost) and unread.all()):
        order = "" if layout.day_first is None else f" with day_first = {str(layout.day_first).lower()}"
        raise Unclear(
            f"{len(lost)} rows have a time that cannot be read{order}, such as {quoted(lost.unique()[:2])}. "
            "Write times like 2024-05-31 14:00"
        )


def _heading(grid: Grid, positions: list[int]) -> str:
    return " ".join(text for position in positions for text in (grid.names[position], *grid.labels_of(position)))


def in_utc(
    grid: Grid, readings: pd.DataFrame, positions: list[int], layout: TableLayout, runs: pd.Series | None
) -> pd.Series:
    """A stamp's own offset counts first, then the header's, then the configured zone.

    Within each of `runs`, the order of the rows tells an autumn night's two passes through the same hour apart.
    Without them the later pass is taken.
    """
    stated = _stated_offset(_heading(grid, positions), grid.preamble) if layout.trust_header else np.nan
    offsets = np.where(readings.offset.isna(), stated, readings.offset)
    seconds = (readings.seconds.to_numpy() - np.nan_to_num(offsets)).round()
    times = pd.DatetimeIndex(
        np.where(np.abs(seconds) < _LARGEST_SECONDS, seconds * 1e6, np.nan).astype("datetime64[us]")
    )
    local = np.isnan(offsets) & times.notna()
    if local.any() and layout.timezone:
        zoned = times.tz_localize(layout.timezone, ambiguous="NaT", nonexistent="NaT").tz_convert("UTC")
        utc = pd.Series(times.tz_localize("UTC").where(~local, zoned), readings.index)
        if zoned[local].hasnans:
            utc[local] = _across_changes(pd.Series(times, readings.index)[local], layout.timezone, runs)
        return utc
    if local.sum() > min(2, len(local) // 20):
        cause = f"its stamps, such as {times[local][0]}, have no time zone"
        raise Unclear(cause, 'timezone = "UTC" (or the zone of its clock, such as "Europe/Dublin")')
    return pd.Series(times.tz_localize("UTC").where(~local), readings.index)


def _stated_offset(heading: str, preamble: str) -> float:
    found = re.search(_UTC, heading, re.IGNORECASE) or _ZONE_IN_PREAMBLE.search(preamble)
    if not found:
        return np.nan
    return offset_seconds(found[found.lastindex]) if found.lastindex else 0


def _across_changes(times: pd.Series, zone: str, runs: pd.Series | None) -> pd.Series:
    one, other = (
        times.dt.tz_localize(zone, ambiguous=np.full(len(times), summer), nonexistent="NaT").dt.tz_convert("UTC")
        for summer in (True, False)
    )
    early, late = one.where(one < other, other), other.where(one < other, one)
    skipped = times[early.isna() & times.notna()].drop_duplicates()
    if (skipped + HOUR).isin(times).sum() > 1:
        raise Unclear(
            f"it has rows at {skipped.iloc[0]}, a time that the clocks of {zone} skipped, so its clock keeps one "
            "offset all year",
            'that offset, such as timezone = "UTC" or "Etc/GMT-1" (an hour ahead of UTC),',
        )
    if len(skipped):  # the last interval before the change may be stamped by the old clock
        moved = (
            times[early.isna()].dt.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").dt.tz_convert("UTC")
        )
        at_change = moved[(times[moved.index].dt.minute == 0) & ~moved.isin(early)]
        early, late = early.fillna(at_change), late.fillna(at_change)
    if runs is None:
        return late
    twice = times[early < late]
    if np.sign(times.diff().dt.total_seconds()).sum() < 0:  # newest first
        twice = twice[::-1]
    nights = [runs[twice.index], twice.dt.normalize()]
    second_pass = twice <= twice.groupby(nights).cummax().groupby(nights).shift()
    told_apart = second_pass.groupby(nights).transform("any")
    early[twice.index] = late[twice.index].where(second_pass, early[twice.index]).where(told_apart)
    return early
