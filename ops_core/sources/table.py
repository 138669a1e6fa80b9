"""The one table reader: a station's samples from delimited text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ops_core.clock import HOUR
from ops_core.config.stations import Station, Stretch
from ops_core.sources.parsing.credible import credible
from ops_core.sources.parsing.grid import Grid, read_grids
from ops_core.sources.parsing.makers import qartod_flags, stamps_at_start
from ops_core.sources.parsing.names import choose, flag_column
from ops_core.sources.parsing.numbers import measurements, numbers
from ops_core.sources.parsing.rows import one_row_each, rows_of_station
from ops_core.sources.parsing.times import sample_times
from ops_core.sources.parsing.unclear import Unclear, quoted, reading
from ops_core.variables import FORECAST_VARIABLES, MEASURED_VARIABLES, WAVE_HEIGHT, WIND_SPEED

FLAGGED = {"wind_flag": WIND_SPEED, "wave_flag": WAVE_HEIGHT}
MAX_STEP = 3 * HOUR
_TO_TELL_APART = (
    'columns = { station = "..." } with id = "...", or columns = { date = "...", time = "..." }, or sheet = "..."'
)


def read_table(text: str | Sequence[str], origin: str, station: Station, name: str) -> pd.DataFrame:
    """Batch rows from a text, or from the sheets of a workbook. `origin` and the station's `name` are for messages."""
    stretches = station.stretches()
    configured = {pair for stretch in stretches for pair in stretch.station.columns.items()}
    with reading(origin, f"stations.{name}"):
        grids = read_grids([text] if isinstance(text, str) else text, configured)
        parts = [part for grid in grids for part in _by_stretch(grid, stretches, origin)]
        if not parts:
            return pd.DataFrame(index=pd.DatetimeIndex([], dtype="datetime64[us, UTC]", name="time"))
        return one_row_each(pd.concat(parts, ignore_index=True), ["time"], _TO_TELL_APART).dropna(axis=1, how="all")


def _by_stretch(grid: Grid, stretches: list[Stretch], origin: str) -> list[pd.DataFrame]:
    """A file need only suit the periods that it has rows in."""
    clocks: dict[tuple[str | None, ...], pd.Series | Unclear] = {}
    parts = []
    for stretch in reversed(stretches):
        station = stretch.station
        key = (station.id, *(station.columns.get(role) for role in ("time", "date", "station")))
        if key not in clocks:
            try:
                clocks[key] = _interval_ends(grid, station, origin)
            except Unclear as doubt:
                clocks[key] = doubt
        times = clocks[key]
        if isinstance(times, pd.Series) and (within := stretch.holds(pd.DatetimeIndex(times))).any():
            parts.append(_samples(grid, times[within], station))
    doubts = [doubt for doubt in clocks.values() if isinstance(doubt, Unclear)]
    if doubts and not parts:
        raise doubts[0]
    return parts


def _interval_ends(grid: Grid, station: Station, origin: str) -> pd.Series:
    times = sample_times(grid, rows_of_station(grid, station), station)
    times = times[credible(pd.DatetimeIndex(times), origin)]
    at_start = station.stamps == "start" if station.stamps else stamps_at_start(grid)
    return times + _step(times, station) if at_start and len(times) else times


def _step(times: pd.Series, station: Station) -> pd.Timedelta | pd.Series:
    """Each sample's interval: the shortest one near it, since a gap only lengthens one and a logger may be reset."""
    if station.step_minutes:
        return pd.Timedelta(minutes=station.step_minutes)
    distinct = times.drop_duplicates().sort_values()
    waits = -distinct.diff(-1).dt.total_seconds()
    waits = waits.where(waits <= MAX_STEP.total_seconds())
    if waits.isna().all():
        raise Unclear("its stamps start their intervals, and are too few to show how long one is", "step_minutes = 10")
    steps = waits.rolling(25, center=True, min_periods=1).quantile(0.4, interpolation="lower").ffill().bfill()
    return pd.to_timedelta(times.map(steps.set_axis(distinct)), unit="s")


def _samples(grid: Grid, times: pd.Series, station: Station) -> pd.DataFrame:
    chosen = choose(grid.names, station.columns, MEASURED_VARIABLES)
    if not chosen.keys() & {*FORECAST_VARIABLES, *station.columns}:
        raise Unclear(
            f"none of {quoted(grid.names, 30)} is plainly a wind speed or a wave height",
            'columns = { wind_speed = "...", wave_height = "..." }',
        )
    samples = measurements(grid, times.index, chosen, station)
    measured = np.any([np.zeros(len(times)), *map(np.isfinite, samples.values())], axis=0)
    others = choose(grid.names, station.columns, ("latitude", "longitude", *FLAGGED))
    for role in sorted(others.keys() - FLAGGED):
        samples[role] = numbers(grid.cells.loc[times.index, others[role]])
    for role, variable in FLAGGED.items():
        if variable in samples:
            position = others.get(role) if role in station.columns else flag_column(grid.names, chosen[variable])
            if position is not None:
                samples[role] = qartod_flags(grid, grid.cells.loc[times.index, position], station.bad_flags)
    return pd.DataFrame({"time": times, **samples})[measured]
