"""How a report writes times, chances, quantities and verdicts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from ops_core.access.call import Verdict
from ops_core.clock import HOUR
from ops_core.variables import KNOT_MS, WAVE_HEIGHT, WIND_SPEED

VERDICT_WORDS = {
    Verdict.GO: "GO",
    Verdict.MARGINAL: "MARGINAL",
    Verdict.NO_GO: "NO-GO",
    Verdict.UNKNOWN: "UNKNOWN",
    Verdict.OUTLOOK: "OUTLOOK",
    Verdict.NO_START: "NO START",
}


@dataclass(frozen=True)
class DisplayUnit:
    """A variable in the reader's unit."""

    name: str
    unit: str
    per_si_unit: float
    decimals: int

    def number(self, si_value: float) -> str:
        return f"{si_value * self.per_si_unit:.{self.decimals}f}"

    def amount(self, si_value: float) -> str:
        return f"{self.number(si_value)} {self.unit}"

    def limit(self, si_value: float) -> str:
        """Finer than a forecast, so that a limit of 1.25 m reads as it was set."""
        return f"{round(si_value * self.per_si_unit, 2 if self.unit == 'm' else 1):g} {self.unit}"


def scales(wind_unit: str) -> dict[str, DisplayUnit]:
    wind = DisplayUnit("Wind", "kn", 1 / KNOT_MS, 0) if wind_unit == "knots" else DisplayUnit("Wind", "m/s", 1, 1)
    return {WAVE_HEIGHT: DisplayUnit("Waves", "m", 1, 1), WIND_SPEED: wind}


@dataclass(frozen=True)
class LocalTime:
    zone: str
    today: date

    def clock(self, time: pd.Timestamp) -> str:
        """The hour that happens twice when the clocks go back carries its zone."""
        local = time.tz_convert(self.zone).to_pydatetime()
        repeated = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
        return f"{local:%H:%M %Z}" if repeated else f"{local:%H:%M}"

    def day_of(self, time: pd.Timestamp) -> date:
        return time.tz_convert(self.zone).date()

    def clock_from(self, day: date, time: pd.Timestamp) -> str:
        """A time as read under the heading of a day: on any other day, it names its own."""
        own = self.day_of(time)
        if own == day:
            return self.clock(time)
        return f"{own:%a} {self.clock(time)}" if abs((own - day).days) < 7 else self.stamp(time)

    def stamp(self, time: pd.Timestamp) -> str:
        day = self.day_of(time)
        year = f" {day.year}" if abs((day - self.today).days) > 180 else ""
        return f"{full_day(day)}{year} {self.clock(time)}"

    def day_name(self, day: date) -> str:
        return {self.today: "today", self.today + timedelta(days=1): "tomorrow"}.get(day, f"{day:%a}")


def full_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def duration(span: pd.Timedelta) -> str:
    hours = round(span / HOUR)
    return f"{hours} h" if hours < 72 else f"{hours // 24} days"


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith(".") else ".")


def one_line(text: str, longest: int = 200) -> str:
    """Users' text with no line break or control character, which could start a header or a row of its own."""
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
    return line if len(line) <= longest else f"{line[: longest - 1].rstrip()}…"
