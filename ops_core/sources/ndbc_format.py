"""NDBC's standard meteorological files: archives of every era, and realtime."""

import csv
import io
import re

import pandas as pd

from ops_core.errors import SourceError
from ops_core.sources.parsing.credible import credible

HEADER = re.compile(r"\s*#?(YY(?:YY)?[ \t]+MM[ \t]+DD[ \t]+hh[ \t][^\r\n]*)")
OLD_NAMES = {"YYYY": "YY", "WD": "WDIR", "BAR": "PRES"}
# Each column has its own missing mark: a direction of 99 and a pressure of 999 are readings.
COLUMNS = {
    "WSPD": ("wind_speed", 99),
    "GST": ("wind_gust", 99),
    "WDIR": ("wind_direction", 999),
    "WVHT": ("wave_height", 99),
    "DPD": ("peak_period", 99),
    "APD": ("mean_period", 99),
    "MWD": ("wave_direction", 999),
    "PRES": ("pressure", 9999),
    "ATMP": ("air_temperature", 999),
    "WTMP": ("sea_temperature", 999),
    "VIS": ("visibility", 99),
}
NAUTICAL_MILE_M = 1852


def parse_ndbc(text: str, origin: str) -> pd.DataFrame:
    """A file's samples in SI. Years that were joined into one file are each read by their own header."""
    if not HEADER.match(text):
        raise SourceError(
            f"{origin}: this is not an NDBC standard meteorological file. It starts {text.lstrip()[:40]!r}, "
            'where "#YY  MM DD hh" was expected.'
        )
    _, *pieces = re.split(r"(?m)^ *#?(YY(?:YY)?[ \t]+MM[^\r\n]*)", text)
    rows = pd.concat([_rows(header, body, origin) for header, body in zip(pieces[::2], pieces[1::2], strict=True)])
    return rows[credible(rows.index, origin)].dropna(axis=1, how="all").dropna(how="all").groupby("time").last()


def _rows(header: str, body: str, origin: str) -> pd.DataFrame:
    names = [OLD_NAMES.get(name, name) for name in header.split()]
    if not COLUMNS.keys() & names:
        raise SourceError(
            f"{origin}: this NDBC file has no wind or waves. Use the standard meteorological (stdmet) one."
        )
    # Only TIDE is ever left off a row. A shorter one was cut as it was written, and a longer one is two run together.
    widths = (len(names), len(names) - ("TIDE" in names))
    lines = [line for line in body.splitlines() if len(line.split()) in widths and not line.startswith("#")]
    table = io.BytesIO("\n".join([" ".join(names), *lines]).encode())
    cells = pd.read_csv(table, sep=r"\s+", na_values="MM", quoting=csv.QUOTE_NONE, low_memory=False)
    numbers = pd.DataFrame({name: pd.to_numeric(cells[name], errors="coerce") for name in cells}, dtype=float)
    year = numbers.YY.mask(numbers.YY < 100, numbers.YY + 1900)
    days = pd.to_datetime({"year": year, "month": numbers.MM, "day": numbers.DD}, errors="coerce", utc=True)
    minutes = numbers.hh * 60 + numbers.get("mm", 0)
    times = days + pd.to_timedelta(minutes.where(minutes.between(0, 24 * 60)), unit="min")
    known = {name: COLUMNS[name] for name in names if name in COLUMNS}
    rows = pd.DataFrame(
        {variable: numbers[name].mask(numbers[name] == mark) for name, (variable, mark) in known.items()}
    )
    if "visibility" in rows:
        rows["visibility"] *= NAUTICAL_MILE_M
    return rows.set_axis(pd.DatetimeIndex(times, name="time").as_unit("us"))
