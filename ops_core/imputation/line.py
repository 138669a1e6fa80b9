"""A straight line across each gap, with a band from how much the series changes over such spans."""

import numpy as np

from ops_core.imputation.gaps import Estimate, Stretch, anchors, evened, from_evened
from ops_core.variables import Floats

LAGS = np.array([1, 2, 3, 6, 12, 18, 24, 36, 48, 72, 120])
PRIOR_PAIRS = 5  # the weight of typical weather, which matters only in a record of a few hours


def straight_line(values: Floats) -> Floats:
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known])


def fill_by_line(stretch: Stretch) -> Estimate:
    hours = np.flatnonzero(stretch.wanted)
    before, after = (side[hours] for side in anchors(stretch.target))
    value = straight_line(stretch.target)[hours]
    lags, change = _squared_change(evened(stretch.target, stretch.variable))
    left, right, across = (np.interp(span, lags, change) for span in (hours - before, after - hours, after - before))
    share = (hours - before) / (after - before)
    variance = (1 - share) * left + share * right - share * (1 - share) * across
    return from_evened(evened(value, stretch.variable), np.maximum(variance, change[1] / 4), stretch.variable)


def _squared_change(values: Floats) -> tuple[Floats, Floats]:
    """The mean squared change by lag, at the lags that the station's step allows."""
    squares = [(values[lag:] - values[:-lag]) ** 2 for lag in LAGS]
    pairs = np.array([np.isfinite(one).sum() for one in squares])
    typical = 0.1 * np.nanmean(values) ** 2 * (1 - np.exp(-LAGS / 16))
    change = (np.array([np.nansum(one) for one in squares]) + PRIOR_PAIRS * typical) / (pairs + PRIOR_PAIRS)
    seen = pairs >= pairs.max() // 10
    return np.append(0, LAGS[seen]), np.append(0, change[seen])
