"""Where a series has gaps, and what a method is given to fill them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ops_core.variables import WAVE_HEIGHT, Floats

Mask = NDArray[np.bool_]

BAND_DEVIATIONS = 1.2816  # either side of a normal's mean, for 80%
CONTEXT_HOURS = 24  # how far beyond a gap a method may look


@dataclass(frozen=True)
class Stretch:
    """Consecutive hours that end with some gaps to fill. What comes before the gaps is there to learn from."""

    variable: str
    first_hour: int  # since 1970
    target: Floats
    related: Floats  # hours by series, evened: the site's other variables, its neighbours and guidance
    wanted: Mask


class Estimate(NamedTuple):
    """A value and an 80% band for each wanted hour."""

    value: Floats
    lower: Floats
    upper: Floats


def anchors(values: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each hour, the position of the measurement at or before it, and at or after it; -1 for none."""
    positions = np.flatnonzero(np.isfinite(values))
    padded = np.append(positions, -1)
    seen = np.cumsum(np.isfinite(values))
    return padded[seen - 1], padded[seen - np.isfinite(values)]


def fillable(values: Floats, max_gap_hours: int) -> Mask:
    """The unmeasured hours that have a measurement on each side, in gaps no longer than the limit."""
    before, after = anchors(values)
    return (before >= 0) & (after > before) & (after - before - 1 <= max_gap_hours)


def around(wanted: Mask, hours: int = CONTEXT_HOURS) -> Mask:
    return np.convolve(wanted, np.ones(2 * hours + 1))[hours : hours + len(wanted)] > 0


def evened(values: Floats, variable: str) -> Floats:
    """On this scale errors are much the same size in storms as in calms."""
    return np.sqrt(values.clip(0)) if variable == WAVE_HEIGHT else values


def from_evened(mean: Floats, variance: Floats, variable: str) -> Estimate:
    """The mean and the band, in the variable's own unit, of a normal distribution on the evened scale."""
    reach = BAND_DEVIATIONS * np.sqrt(variance)
    value, lower, upper = np.clip([mean, mean - reach, mean + reach], 0, None)
    if variable == WAVE_HEIGHT:
        return Estimate(value**2 + variance, lower**2, upper**2)
    return Estimate(value, lower, upper)
