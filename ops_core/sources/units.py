"""Bring values to SI, and know which of them are possible."""

from typing import TypeVar

import numpy as np
import pandas as pd

from ops_core.config.units import conversion, unit_names
from ops_core.errors import SourceError

Values = TypeVar("Values", pd.Series, np.ndarray)

POSSIBLE = {
    "wind_speed": (0, 70),
    "upper_wind_speed": (0, 90),
    "wind_gust": (0, 95),
    "wind_direction": (0, 360),
    "wave_height": (0, 25),
    "peak_period": (1, 33),
    "mean_period": (1, 30),
    "wave_direction": (0, 360),
    "pressure": (850, 1090),
    "air_temperature": (-50, 55),
    "sea_temperature": (-3, 40),
    "visibility": (0, 400_000),
}


def to_si(values: Values, unit: str, variable: str) -> Values:
    size = conversion(unit, variable)
    if size is None:
        raise SourceError(f'"{unit}" is not a unit of {variable}. Known units: {unit_names(variable)}.')
    return values * size.factor + size.offset


def possible(values: np.ndarray, variable: str) -> np.ndarray:
    low, high = POSSIBLE[variable]
    return (values >= low) & (values <= high)
