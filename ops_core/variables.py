"""The names and units of everything that is measured or forecast."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

WIND_SPEED = "wind_speed"
WAVE_HEIGHT = "wave_height"
FORECAST_VARIABLES = (WIND_SPEED, WAVE_HEIGHT)
NOUNS = {WIND_SPEED: "wind", WAVE_HEIGHT: "wave"}  # as in "the wave forecast"

WIND_VARIABLES = (WIND_SPEED, "wind_gust", "wind_direction")
WAVE_VARIABLES = (WAVE_HEIGHT, "peak_period", "mean_period", "wave_direction")
AMBIENT_VARIABLES = ("pressure", "air_temperature", "sea_temperature", "visibility")
MEASURED_VARIABLES = (*WIND_VARIABLES, *WAVE_VARIABLES, *AMBIENT_VARIABLES)
GUIDANCE_VARIABLES = (WIND_SPEED, "upper_wind_speed", "wind_gust", *WAVE_VARIABLES, "visibility")

# Directions are where the wind or the waves come from, clockwise from true north.
UNITS = {
    WIND_SPEED: "m/s",
    "upper_wind_speed": "m/s",
    "wind_gust": "m/s",
    "wind_direction": "deg",
    WAVE_HEIGHT: "m",
    "peak_period": "s",
    "mean_period": "s",
    "wave_direction": "deg",
    "pressure": "hPa",
    "air_temperature": "degC",
    "sea_temperature": "degC",
    "visibility": "m",
}

KNOT_MS = 1852 / 3600
NEUTRAL_SHEAR = 0.11  # power-law exponent over open water, for best estimates; limits use safer ones
HORIZON_HOURS = 168
DECILE_LEVELS = np.arange(1, 10) / 10
DECILES = [f"q{level}" for level in range(10, 100, 10)]


def words(variable: str) -> str:
    """Its name as a heading, or at the start of a sentence."""
    return variable.replace("_", " ").capitalize()
