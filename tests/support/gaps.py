"""Simulated records with hours taken out."""

import numpy as np
import pandas as pd

from ops_core.clock import DAY
from ops_core.observations.record import Record
from ops_core.simulation import simulate_weather
from ops_core.variables import FORECAST_VARIABLES

START = pd.Timestamp("2023-01-01T00:00Z")


def weather(days=90, seed=0):
    return simulate_weather(START, START + days * DAY, seed)[list(FORECAST_VARIABLES)]


def series(values, variable="wind_speed"):
    return pd.Series(values, pd.date_range(START, periods=len(values), freq="h", name="time"), float, variable)


def nearby(truth, seed=0):
    """A neighbour that reads a fifth higher, with errors of its own."""
    return truth * 1.2 * np.exp(0.04 * np.random.default_rng(seed).standard_normal(truth.shape))


def damaged(truth, cut, **neighbours):
    return Record(truth.mask(pd.Series(cut, truth.index), axis=0), neighbours)
