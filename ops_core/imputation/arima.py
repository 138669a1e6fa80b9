"""The imputation paper's ARIMA, on a sliding window of thirty days."""

import warnings

import numpy as np
from pmdarima import auto_arima
from statsmodels.tsa.arima.model import ARIMA

from ops_core.imputation.gaps import MIN_HOURS, Stretch, fillable
from ops_core.imputation.line import straight_line
from ops_core.variables import Floats

Order = tuple[int, int, int]

PAPER_ORDER = (2, 2, 0)
MAX_TERMS = 3  # of each kind
BRIDGED_HOURS = 5


def choose_order(values: Floats) -> Order:
    """The order of lowest AIC. pmdarima refuses holes, so short ones are bridged and long ones closed up."""
    unbroken = straight_line(values)[np.isfinite(values) | fillable(values, BRIDGED_HOURS)]
    return auto_arima(unbroken, seasonal=False, max_p=MAX_TERMS, max_q=MAX_TERMS, error_action="ignore").order


def fill_by_arima(stretch: Stretch, order: Order | None = None, smoothed: bool = True) -> Floats | None:
    """Unless `smoothed`, each hour is predicted from the past alone. None if no model can be fitted."""
    month = stretch.month()
    values = stretch.target[month]
    if np.isfinite(values).sum() < MIN_HOURS or np.nanmin(values) == np.nanmax(values):
        return None
    with warnings.catch_warnings(action="ignore"):  # of starting values and convergence, for every order tried
        try:
            fitted = ARIMA(values, order=order or choose_order(values)).fit(cov_type="none")
        except ValueError:  # no order converged, or a covariance was singular
            return None
    estimates = fitted.smoother_results.smoothed_forecasts[0] if smoothed else fitted.fittedvalues
    return estimates[stretch.wanted[month]].clip(0)
