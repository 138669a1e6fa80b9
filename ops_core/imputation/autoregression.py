"""A vector autoregression, fitted by ridge regression to series with holes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ops_core.imputation.gaps import Mask, fillable
from ops_core.variables import Floats

LAGS = 3
SLOW_HOURS = 5  # memory of the running mean that stands for all longer lags
RIDGE_HOURS = np.array([2, *[200] * (LAGS - 1), 2])  # the weight of a random walk on each contrast below
HALF_LIFE_HOURS = 120 * 24  # nearby weeks are of the same season and the same sensors
MAX_ROOT = 0.995
BRIDGED_HOURS = 5  # six-hourly stations can still be learnt from

_NOISE = np.random.default_rng(0).standard_normal(10_007)


@dataclass(frozen=True)
class Autoregression:
    """The state is every series at each lag, then every series' running mean."""

    transition: Floats
    selection: Floats  # how each series' innovation enters the state
    innovation_covariance: Floats


def brownian_bridged(values: Floats, first_hour: int, stream: int) -> Floats:
    """Cross short gaps by a Brownian bridge: a bare line would teach the model that weather is smooth.

    The noise depends on the hour and the stream alone, so the same data always gives the same model.
    """
    hours = np.flatnonzero(fillable(values, BRIDGED_HOURS))
    if not len(hours):
        return values
    known = np.flatnonzero(np.isfinite(values))
    steps = np.diff(known)
    hourly_change = np.sqrt(np.mean((np.diff(values[known]) ** 2 / steps)[steps <= BRIDGED_HOURS + 1]))
    walk = hourly_change * np.cumsum(_NOISE[(first_hour + 101 * stream + np.arange(len(values))) % len(_NOISE)])
    result = values.copy()
    result[hours] = walk[hours] + np.interp(hours, known, (values - walk)[known])
    return result


def learnable(present: Mask) -> Mask:
    """The hours that are present together with all their lags."""
    return np.convolve(present, np.ones(LAGS + 1))[: len(present)] > LAGS


def fit_autoregression(series: Floats, focus: float) -> Autoregression:
    """`series` is hours by series, each centred on zero. The hours near position `focus` count most."""
    count = series.shape[1]
    slow = pd.DataFrame(series).ewm(alpha=1 / SLOW_HOURS, adjust=False).mean().to_numpy()
    hours = np.flatnonzero(learnable(np.isfinite(series.sum(axis=1))))
    states = np.hstack([*(series[hours - lag] for lag in range(1, LAGS + 1)), slow[hours - 1]])
    weights = 0.5 ** (np.abs(hours - focus)[:, None] / HALF_LIFE_HOURS)

    contrasts = np.kron(_contrasts(), np.eye(count))
    inputs = np.sqrt(weights) * (states @ contrasts)
    changes = np.sqrt(weights) * (series[hours] - series[hours - 1])
    products = inputs.T @ inputs
    penalty = np.diag(RIDGE_HOURS.repeat(count) * np.diag(products) / weights.sum() + 1e-9)
    coefficients = np.linalg.solve(products + penalty, inputs.T @ changes)
    errors = changes - inputs @ coefficients
    covariance = errors.T @ errors / weights.sum() * len(hours) / (len(hours) - len(contrasts))
    return _in_state_form((contrasts @ coefficients).T + np.eye(count, len(contrasts)), covariance)


def _contrasts() -> Floats:
    """The running mean, each lag's step and the departure from the mean: far less collinear than the lags."""
    *lags, slow = np.eye(LAGS + 1)
    return np.column_stack([slow, *np.diff(lags, axis=0), lags[0] - slow])


def _in_state_form(prediction: Floats, covariance: Floats) -> Autoregression:
    each = np.eye(len(prediction))
    selection = np.kron(np.array([[1, *[0] * (LAGS - 1), 1 / SLOW_HOURS]]).T, each)
    carried = np.eye(LAGS + 1, k=-1)
    carried[-1, -2:] = 0, 1 - 1 / SLOW_HOURS
    transition = np.kron(carried, each) + selection @ prediction
    damping = min(1, MAX_ROOT / np.abs(np.linalg.eigvals(transition)).max())
    return Autoregression(damping * transition, selection, covariance)
