"""From written dates and times to the clock readings that they stand for."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from ops_core.sources.parsing.unclear import Unclear, quoted

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:\d{4}|\d\d(?![:\d]))"
DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?("
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|(?:19|20)\d{{6}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?"
    rf"|{_DAY}[-/. ]*{_MONTH}[-/, ]*{_YEAR}|{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR})",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"""[\s"'=T_,:-]*(?:(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?)?)?\s*"""
    r"(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>[a-z]{1,4})?\s*(?P<offset>[-+]\d\d?(?::?\d\d)?)?[\s\",]*",
    re.IGNORECASE,
)
EPOCH = date(1970, 1, 1)
EXCEL_EPOCH_DAYS = 25569
SECONDS_A_DAY = 86400


def split_stamps(texts: pd.Series) -> pd.DataFrame:
    """Each stamp's `day` and the `clock` that is left. A long record has few distinct ones, each parsed once."""
    parts = [DATE.split(text, 1) for text in texts.fillna("").tolist()]
    days = [part[1] if len(part) > 1 else None for part in parts]
    clocks = [part[0] + part[2] if len(part) > 1 else part[0] for part in parts]
    return pd.DataFrame({"day": days, "clock": clocks}, index=texts.index, dtype=object)


def day_order(days: Iterable[str], configured: bool | None, header: str) -> bool:
    """Whether the day comes first: from dates that can be read only one way, the header, or the configuration."""
    numeric = {day: found.groups() for day in days if (found := re.fullmatch(r"(\d\d?)\D(\d\d?)\D(\d+)", day))}
    firsts, seconds, years = ({int(fields[at]) for fields in numeric.values()} for at in range(3))
    if len(years) > max(len(firsts), len(seconds), 2) and max(years) <= 31:
        raise Unclear(f"dates such as {quoted(numeric, 1)} seem to start with a two-digit year. Write years in full")
    if configured is not None:
        return configured
    day_first, month_first = (max(fields, default=0) > 12 for fields in (firsts, seconds))
    if day_first != month_first:
        return day_first
    if not day_first and (hint := re.search(r"(dd)\Wmm\Wyy|mm\Wdd\Wyy", header.lower())):
        return bool(hint[1])
    if unsure := [day for day, (first, second, _) in numeric.items() if int(first) != int(second)]:
        raise Unclear(f"{quoted(unsure[:1])} could have its day or its month first", "day_first = true (or false)")
    return True


def clock_readings(stamps: pd.DataFrame, day_first: bool) -> pd.DataFrame:
    """`seconds` since 1970 as the clock showed them, and its `offset` from UTC where the stamp gives one."""
    day_codes, days = pd.factorize(stamps.day)
    clock_codes, clocks = pd.factorize(stamps.clock)
    midnights = np.array([*(_midnight(day, day_first) for day in days), np.nan])[day_codes]
    seconds, offsets = np.array([*map(_time_of_day, clocks), (np.nan, np.nan)])[clock_codes].T
    return pd.DataFrame({"seconds": midnights + seconds, "offset": offsets}, index=stamps.index)


def counted_readings(counts: np.ndarray, index: pd.Index) -> pd.DataFrame | None:
    """The same for epoch seconds or milliseconds, which are UTC, and Excel's days, which have no zone."""
    if np.isnan(counts).all():
        return None
    typical = np.nanmedian(counts)
    if 10_000 < typical < 100_000:
        return pd.DataFrame({"seconds": (counts - EXCEL_EPOCH_DAYS) * SECONDS_A_DAY, "offset": np.nan}, index=index)
    compact = re.fullmatch(r"(19[4-9]|20\d)\d(0\d|1[012])[0-3]\d(\d\d){0,3}", f"{np.nanmax(counts):.0f}")
    if typical < 1e8 or compact:
        return None
    return pd.DataFrame({"seconds": counts / (1000 if typical > 1e11 else 1), "offset": 0.0}, index=index)


def offset_seconds(offset: str) -> int:
    """Of "+01:00", "-5:00", "+0530" or "-5"."""
    digits = offset[1:].replace(":", "").strip()
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
    return (hours * 3600 + minutes * 60) * (-1 if offset[0] == "-" else 1)


def _midnight(text: str, day_first: bool) -> float:
    fields = re.findall(r"\d+", text) if not text.isdigit() else [text[:4], text[4:6], text[6:]]
    if named := re.search(_MONTH, text.lower()):
        fields.insert(1, str(MONTHS.index(named[0][:3]) + 1))
    if len(fields[0]) == 4:
        year, month, day = map(int, fields)
    elif named or day_first:
        day, month, year = map(int, fields)
    else:
        month, day, year = map(int, fields)
    if year < 100:
        year += 2000 if year < 69 else 1900
    try:
        return (date(year, month, day) - EPOCH).days * SECONDS_A_DAY
    except ValueError:
        return np.nan


@lru_cache(maxsize=4096)
def _time_of_day(text: str) -> tuple[float, float]:
    if not (found := _CLOCK.fullmatch(text)):
        return np.nan, np.nan
    hour, minute, second = (float((found[part] or "0").replace(",", ".")) for part in ("hour", "minute", "second"))
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    seconds = hour * 3600 + minute * 60 + second
    named = 0 if (found["zone"] or "").upper() in ("Z", "UTC", "GMT") else np.nan
    offset = offset_seconds(found["offset"]) if found["offset"] else named
    return seconds if seconds <= SECONDS_A_DAY and minute < 60 else np.nan, offset
