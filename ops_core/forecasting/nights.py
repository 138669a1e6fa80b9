"""Tonight and the same hour of past nights, as the site's own record saw them."""

from dataclasses import dataclass

import numpy as np

from ops_core.forecasting.advice import MARGIN
from ops_core.forecasting.climatology import cycles
from ops_core.forecasting.history import History
from ops_core.forecasting.scale import LEADS, MEDIAN, spread_of
from ops_core.variables import Floats

DEAD_HOURS = 48  # an older measurement says next to nothing about the coming hours


@dataclass(frozen=True)
class Nights:
    """One variable on the forecasting scale, issues by leads. The last issue is tonight's."""

    own: Floats  # deciles from the site's record
    usual: Floats  # the climatology's median
    usual_spread: Floats  # tonight's, by lead
    measured: Floats  # what then happened; NaN where it was not measured or is still to come
    before: Floats  # issues by the MARGIN hours up to each issue, as blind as tonight
    seasons: Floats  # issues by yearly harmonics
    fresh: np.ndarray  # the issues whose latest measurement was about as recent as tonight's

    @classmethod
    def of(cls, history: History, variable: str, own: Floats, issues: np.ndarray, blind: np.ndarray) -> "Nights":
        measured, usual = history.measured[variable], history.usual[variable]
        ahead, lags = issues[:, None] + LEADS, np.arange(MARGIN - 1, -1, -1)
        ages = history.latest(variable, issues, blind)[1]
        return cls(
            own=own,
            usual=usual[:, MEDIAN][ahead],
            usual_spread=spread_of(usual[ahead[-1]]),
            measured=measured[ahead],
            before=np.where(lags >= ages[-1], measured[issues[:, None] - lags], np.nan),
            seasons=cycles(history.hours[issues])[:, :4],
            fresh=np.minimum(ages, DEAD_HOURS) <= ages[-1] + 3,
        )
