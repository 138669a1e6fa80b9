"""Hide measured hours, so that a fill can be scored against them."""

import numpy as np
import pandas as pd

from ops_core.imputation.gaps import Mask
from ops_core.observations.record import Record

MARGIN_HOURS = 12  # left whole at each end, for the methods that look only backward


def scattered(hours: int, share: float, random: np.random.Generator) -> Mask:
    inner = np.arange(MARGIN_HOURS, hours - MARGIN_HOURS)
    return np.isin(np.arange(hours), random.choice(inner, round(share * hours), replace=False))


def spaced(hours: int, length: int) -> Mask:
    """Whole outages that hide about a quarter of the hours, and start at every time of day in turn."""
    cut = np.zeros(hours, bool)
    for start in range(MARGIN_HOURS + length // 2, hours - length - MARGIN_HOURS, 3 * length + 11):
        cut[start : start + length] = True
    return cut


def without(record: Record, times: pd.DatetimeIndex) -> Record:
    """The whole station falls silent. Its neighbours do not."""
    return Record(record.own.drop(times).reindex(record.own.index), record.neighbours)
