"""The one place that reads the clock."""

import pandas as pd

HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")
