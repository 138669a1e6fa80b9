"""The answer for one operation on one local day."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import pandas as pd


class Verdict(StrEnum):
    GO = "go"
    MARGINAL = "marginal"
    NO_GO = "no-go"
    UNKNOWN = "unknown"
    OUTLOOK = "outlook"  # beyond the site's measured skill: the season's odds, never a go
    NO_START = "no-start"  # no allowed departure on this day: not a working day, too dark, or already past


@dataclass(frozen=True)
class Call:
    operation: str
    day: date
    verdict: Verdict
    probability: float | None = None  # of the window that starts at depart_at
    depart_at: pd.Timestamp | None = None
    return_at: pd.Timestamp | None = None  # the end of that window
    latest_return_at: pd.Timestamp | None = None  # staying out until then still meets the go threshold
    limited_by: str | None = None  # "waves", "wind", "gusts" or "visibility"
    reason: str | None = None  # a short sentence on why the verdict is not what the probability alone would give
    uncorrected: tuple[str, ...] = ()  # limits that rest on uncorrected guidance: "visibility", "period", "gust", ...
    raw_guidance_go: bool | None = None  # whether reading the raw guidance gave a window on this day
    raw_guidance_depart_at: pd.Timestamp | None = None


@dataclass(frozen=True)
class Assessment:
    """One forecast, judged against each operation of a site."""

    windows: pd.DataFrame  # operation, start_at, probability, reason
    calls: tuple[Call, ...]
    expires_at: pd.Timestamp
    station_limits: Mapping[str, Mapping[str, float]]  # operation, variable: its strictest limit, as the station reads
