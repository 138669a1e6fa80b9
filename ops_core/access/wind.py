"""From the station's hourly mean wind to the wind that a limit speaks of."""

import numpy as np

from ops_core.variables import Floats

# At 10 m over the sea, a 3 s gust is 1.36 times the hourly mean and 1.25 times the 10-minute mean (DNV CN 30.5).
STANDARD_GUST_FACTOR = 1.36
AVERAGING_FACTORS = {"hour": 1, "10min": STANDARD_GUST_FACTOR / 1.25}

# Both err towards more wind at the limit's height.
SAFE_SHEAR_UP, SAFE_SHEAR_DOWN = 0.14, 0.06
PLAUSIBLE_SHEAR = (0, 0.4)  # a model's exponent is a ratio of two small numbers in a calm


def height_factor(from_height_m: float, to_height_m: float, shear: Floats | float = np.nan) -> Floats:
    """(to / from) ** exponent, with the given shear exponent where there is one and the safe one elsewhere."""
    safe = SAFE_SHEAR_UP if to_height_m > from_height_m else SAFE_SHEAR_DOWN
    return (to_height_m / from_height_m) ** np.where(np.isnan(shear), safe, np.clip(shear, *PLAUSIBLE_SHEAR))
