"""Whether the sun is up, at any latitude and for years of hours at once."""

import numpy as np
import pandas as pd
from astral.julian import julianday_to_juliancentury
from astral.sun import eq_of_time, sun_declination
from numpy.typing import NDArray

SUNRISE_ELEVATION_DEG = -0.833  # the upper limb on the horizon, with refraction
UNIX_EPOCH_JULIAN_DAY = 2440587.5


def sun_is_up(times: pd.DatetimeIndex, latitude: float, longitude: float) -> NDArray[np.bool_]:
    """By the sun's elevation, which unlike a sunrise exists in the polar night too."""
    days = times.as_unit("s").asi8 / 86400
    midnights = np.arange(np.floor(days.min()), days.max() + 1)
    centuries = [julianday_to_juliancentury(day) for day in (midnights + UNIX_EPOCH_JULIAN_DAY).tolist()]
    declination = np.radians(np.interp(days, midnights, [sun_declination(century) for century in centuries]))
    ahead_minutes = np.interp(days, midnights, [eq_of_time(century) for century in centuries])
    hour_angle = np.radians(360 * (days % 1) - 180 + longitude + ahead_minutes / 4)
    north = np.radians(latitude)
    sine = np.sin(north) * np.sin(declination) + np.cos(north) * np.cos(declination) * np.cos(hour_angle)
    return sine >= np.sin(np.radians(SUNRISE_ELEVATION_DEG))
