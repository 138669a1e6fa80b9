"""From a column of cells to values in SI."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ops_core.config.stations import TableLayout
from ops_core.config.units import Conversion, conversion, unit_names
from ops_core.sources.parsing.grid import Grid
from ops_core.sources.parsing.names import unit_in
from ops_core.sources.parsing.unclear import Unclear, quoted
from ops_core.sources.units import to_si
from ops_core.variables import FORECAST_VARIABLES, UNITS, WIND_SPEED, Floats

SPEEDS = (WIND_SPEED, "upper_wind_speed", "wind_gust")
_NINES = (99, 99.9, 99.99, 99.999)
_MORE_NINES = (999, 999.9, 999.99, 999.999)
_MOST_NINES = (9999, 9999.9, 9999.99, 9999.999)


def numbers(cells: pd.Series, thousands: bool = False) -> Floats:
    """NaN where a cell is no number. A lone comma is a decimal mark, unless the values run to `thousands`."""
    if is_numeric_dtype(cells):
        return cells.to_numpy(float)
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype=object).astype(str).str.normalize("NFKC").str.replace("\u2212", "-")
    texts = texts.str.replace(r"""^[\s"'=]+|[\s"]+$|(?<=\d)[\s'](?=\d{3}\b)""", "", regex=True)
    if thousands:
        texts = texts.str.replace(r"^(\d\d?)[,.](\d{3})$", r"\1\2", regex=True)
    plain = texts.str.replace(r",(?=\d{3}\.)|\.(?=\d{3},)", "", regex=True).str.replace(",", ".")
    return np.append(pd.to_numeric(plain, errors="coerce").to_numpy(float), np.nan)[codes]


def measurements(grid: Grid, rows: pd.Index, chosen: dict[str, int], layout: TableLayout) -> dict[str, Floats]:
    """Each chosen variable that has any value in these rows, in SI and without its missing marks."""
    table, taken = {}, grid.cells.loc[rows]
    for variable, position in chosen.items():
        cells = taken[position]
        values = numbers(cells)
        if not is_numeric_dtype(cells) and variable in (*FORECAST_VARIABLES, *layout.columns):
            _refuse_unreadable(cells[np.isnan(values)], len(cells), grid.names[position])
        if np.isfinite(values).any() and (unit := _unit(grid, chosen, variable, layout)):
            if variable in ("visibility", "pressure") and conversion(unit, variable) == Conversion(1):
                values = numbers(cells, thousands=True)
            missing = np.isin(values, _missing_marks(variable, unit)) | ~np.isfinite(values) | (values <= -99)
            table[variable] = to_si(np.where(missing, np.nan, values), unit, variable)
    return table


def _refuse_unreadable(cells: pd.Series, total: int, name: str) -> None:
    """A word is a missing mark and a garbled number is a loss, but many of them are a form that we do not know."""
    garbled = (
        cells.dropna().astype(str).str.strip().loc[lambda text: text.str.contains(r"^[^A-Za-z#]*\d") & (text != name)]
    )
    if len(garbled) > max(2, total / 20):
        raise Unclear(f'column "{name}" holds {quoted(garbled.unique(), 3)}. Keep only the number in each cell')


def _missing_marks(variable: str, unit: str) -> tuple[float, ...]:
    """Runs of nines, but for those that this variable can really read."""
    if variable == "visibility":
        return () if conversion(unit, variable) == Conversion(1) else (*_NINES, *_MORE_NINES, *_MOST_NINES)
    if variable == "pressure":
        return _MOST_NINES
    small_unit = to_si(np.array(99), unit, variable) < 5  # 99 cm is a common sea
    return (*_MORE_NINES, *_MOST_NINES, *(() if small_unit or UNITS[variable] == "deg" else _NINES))


def _unit(grid: Grid, chosen: dict[str, int], variable: str, layout: TableLayout) -> str | None:
    """None leaves a minor variable unread."""
    name, configured = grid.names[chosen[variable]], layout.units.get(variable)
    if re.search(r"\b(bft|beaufort)\b", " ".join([name, *grid.labels_of(chosen[variable])]), re.IGNORECASE):
        raise Unclear(f'column "{name}" is a Beaufort force, which is too coarse', f'columns = {{ {variable} = "" }}')
    labelled = (label for label in grid.labels_of(chosen[variable]) if conversion(label, variable))
    stated = (next(labelled, None) or unit_in(name, variable)) if layout.trust_header else None
    if stated and configured and conversion(stated, variable) != conversion(configured, variable):
        raise Unclear(
            f'column "{name}" is in {stated}, but the configuration says {configured}. '
            f"Remove {variable} from units if the file is right",
            "trust_header = false, if the file is wrong,",
        )
    if unit := stated or configured:
        return unit
    if variable == "visibility" and np.nanmax(numbers(grid.cells[chosen[variable]], thousands=True)) <= 100:
        return None  # kilometres or miles, but which is not said
    if variable not in (*FORECAST_VARIABLES, *SPEEDS):
        return UNITS[variable]
    if variable in SPEEDS[1:] and WIND_SPEED in chosen:
        return _unit(grid, chosen, WIND_SPEED, layout)
    if variable == "wind_gust" and variable not in layout.columns:
        return None
    cause = f'column "{name}" has no unit (known units: {unit_names(variable)})'
    raise Unclear(cause, f'units = {{ {variable} = "{UNITS[variable]}" }}')
