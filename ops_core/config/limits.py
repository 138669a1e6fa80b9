"""The weather that a job, or one step of it, can stand."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ops_core.config.section import Height, Section
from ops_core.variables import KNOT_MS

WaveHeight = Annotated[float, Field(gt=0, le=15)]
WindSpeed = Annotated[float, Field(gt=0, le=60)]
Bearing = Annotated[float, Field(ge=0, le=360)]
LIMIT_KEYS = ("max_wave_height_m", "wave_curves", "max_wind_speed_ms", "max_gust_ms", "min_visibility_m")


def speed_text(speed_ms: float, wind_unit: str) -> str:
    return f"{speed_ms / KNOT_MS:.3g} kn" if wind_unit == "knots" else f"{speed_ms:.3g} m/s"


class WaveCurve(Section):
    """A wave height limit by peak period, for waves from one sector or, without a sector, from all the rest."""

    max_wave_height_m: Annotated[
        tuple[WaveHeight, ...],
        BeforeValidator(lambda given: [given] if isinstance(given, int | float) else given),
        Field(min_length=1),
    ]
    peak_period_s: tuple[Annotated[float, Field(gt=0, le=40)], ...] = ()
    sector_deg: tuple[Bearing, Bearing] | None = None  # where the waves come from, clockwise from first to second

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        heights, periods = len(self.max_wave_height_m), len(self.peak_period_s)
        if heights != max(periods, 1):
            raise ValueError(f"{heights} heights for {periods} periods. Give one height for each of peak_period_s")
        if any(first >= second for first, second in pairwise(self.peak_period_s)):
            raise ValueError(f"peak_period_s = {list(self.peak_period_s)} does not rise. List the shortest first")
        if self.sector_deg and self.sector_deg[0] % 360 == self.sector_deg[1] % 360:
            raise ValueError("sector_deg starts where it ends. For every direction, leave sector_deg out")
        return self


class Limits(Section):
    max_wave_height_m: WaveHeight | None = None
    wave_curves: tuple[WaveCurve, ...] = ()
    max_wind_speed_ms: WindSpeed | None = None
    max_gust_ms: WindSpeed | None = None
    wind_height_m: Height | None = None
    wind_averaging: Literal["10min", "hour"] = "10min"
    min_visibility_m: float | None = Field(None, ge=20, le=50_000)

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if self.max_wave_height_m and self.wave_curves:
            raise ValueError(
                "max_wave_height_m and wave_curves are both given. Keep one; "
                "a curve without sector_deg covers the directions that the others leave"
            )
        if (self.max_wind_speed_ms or self.max_gust_ms) and self.wind_height_m is None:
            raise ValueError(
                "a wind limit needs the height at which it applies. "
                "Add wind_height_m beside it: 10 for a deck, or the height of the hub or hook"
            )
        if self.max_wind_speed_ms and self.max_gust_ms and self.max_gust_ms < self.max_wind_speed_ms:
            raise ValueError(
                f"max_gust_ms = {self.max_gust_ms:g} is under max_wind_speed_ms = {self.max_wind_speed_ms:g}, "
                "but a gust is never below the mean. Swap them, or keep only one"
            )
        return self

    @property
    def wave_heights_m(self) -> list[float]:
        """Every height that the wave limit can take."""
        if self.max_wave_height_m:
            return [self.max_wave_height_m]
        return [height for curve in self.wave_curves for height in curve.max_wave_height_m]

    @property
    def by_period(self) -> bool:
        return any(len(curve.peak_period_s) > 1 for curve in self.wave_curves)

    @property
    def by_direction(self) -> bool:
        return any(curve.sector_deg for curve in self.wave_curves)

    def phrases(self, wind_unit: str) -> list[str]:
        phrases = []
        if heights := self.wave_heights_m:
            span = "–".join(f"{height:g}" for height in sorted({min(heights), max(heights)}))
            by = " and ".join(["period"] * self.by_period + ["direction"] * self.by_direction)
            phrases.append(f"waves ≤ {span} m" + (f" by {by}" if by else ""))
        mean = "hourly wind" if self.wind_averaging == "hour" else "wind"
        for name, limit in ((mean, self.max_wind_speed_ms), ("gusts", self.max_gust_ms)):
            if limit:
                phrases.append(f"{name} ≤ {speed_text(limit, wind_unit)} at {self.wind_height_m:g} m")
        if self.min_visibility_m:
            phrases.append(f"visibility ≥ {self.min_visibility_m:g} m")
        return phrases
