"""The one place that reads the clock."""

import numpy as np
import pandas as pd

HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
EPOCH = pd.Timestamp(0, tz="UTC")


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")


def hour_numbers(times: pd.DatetimeIndex) -> np.ndarray:
    """Whole hours since 1970."""
    return ((times - EPOCH) // HOUR).to_numpy()
