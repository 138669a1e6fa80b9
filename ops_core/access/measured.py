"""Measured hours as a single scenario, so that they are judged as a forecast is."""

import numpy as np
import pandas as pd

from ops_core.access.wind import STANDARD_GUST_FACTOR
from ops_core.clock import HOUR
from ops_core.forecasting.scenarios import Scenarios
from ops_core.variables import FORECAST_VARIABLES, WIND_SPEED

CALM_MS = 0.1  # a gust factor needs some mean wind to multiply


def measures_visibility(hours: pd.DataFrame) -> bool:
    """Whether visibility is there for most of the hours that have anything."""
    return "visibility" in hours and 2 * hours["visibility"].count() > hours.notna().any(axis=1).sum()


def as_scenario(hours: pd.DataFrame, wind_height_m: float | None, shear: float = np.nan) -> Scenarios:
    """`hours` has an unbroken hourly index.

    Few stations measure gusts or visibility, and their wind and waves are still worth judging: gusts then take the
    standard factor, and visibility is left out.
    """
    columns = {name: hours[name].to_numpy(float) for name in hours}
    fields = {name: columns[name] for name in ("peak_period", "wave_direction") if name in columns}
    fields["shear"] = np.full(len(hours), shear)
    fields["visibility"] = columns["visibility"] if measures_visibility(hours) else np.full(len(hours), np.inf)
    if WIND_SPEED in columns:
        columns[WIND_SPEED] = np.maximum(columns[WIND_SPEED], CALM_MS)
        factor = columns.get("wind_gust", np.nan) / columns[WIND_SPEED]
        fields["gust_factor"] = np.where(np.isnan(factor), STANDARD_GUST_FACTOR, factor)
    trajectories = {variable: columns[variable][None] for variable in FORECAST_VARIABLES if variable in columns}
    return Scenarios(hours.index[0] - HOUR, len(hours), trajectories, wind_height_m, fields)
