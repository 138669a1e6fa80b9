"""The default: a Kalman smoother over the target and the series that move with it."""

import numpy as np
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV, KalmanSmoother

from ops_core.imputation.autoregression import Autoregression, brownian_bridged, fit_autoregression, learnable
from ops_core.imputation.caution import leaning_rough
from ops_core.imputation.gaps import MIN_HOURS, Estimate, Mask, Stretch, around, evened, from_evened
from ops_core.variables import Floats

MAX_RELATED = 6
MIN_CORRELATION = 0.2
SEASON_HOURS = 60 * 24
CYCLE_RIDGE_HOURS = 100


def fill_by_smoother(stretch: Stretch) -> Estimate | None:
    offered = np.column_stack([evened(stretch.target, stretch.variable), stretch.related])
    near = around(stretch.wanted)
    chosen, learnt = _choose(offered, near, stretch.first_hour)
    if not chosen:
        return None
    focus = float(np.flatnonzero(stretch.wanted).mean())
    usual, scale = _usual(learnt, focus), np.nanstd(learnt, axis=0) + 1e-6
    model = fit_autoregression((learnt - usual) / scale, focus)
    level, variance = _smooth(model, (offered[:, chosen] - usual)[near] / scale)
    wanted = stretch.wanted[near]
    mean = usual[stretch.wanted, 0] + scale[0] * level[wanted]
    estimate = from_evened(mean, scale[0] ** 2 * variance[wanted], stretch.variable)
    return leaning_rough(estimate, stretch, alone=np.isfinite(offered[stretch.wanted][:, chosen]).sum(axis=1) == 0)


def _usual(series: Floats, focus: float) -> Floats:
    """What a long gap relaxes to: each series' mean and daily cycle in the season around the focus."""
    hours = np.flatnonzero(np.isfinite(series).all(axis=1))
    season = hours[np.argsort(np.abs(hours - focus), kind="stable")[:SEASON_HOURS]]
    angle = 2 * np.pi * np.arange(len(series)) / 24
    cycle = np.column_stack([np.sin(angle), np.cos(angle)])
    mean = series[season].mean(axis=0)
    return mean + cycle @ (cycle[season].T @ (series[season] - mean)) / (len(season) / 2 + CYCLE_RIDGE_HOURS)


def _choose(offered: Floats, near: Mask, first_hour: int) -> tuple[list[int], Floats]:
    """The target, then the series that are alive near its gaps and change as it does, the closest first."""
    target = brownian_bridged(offered[:, 0], first_hour, stream=0)
    present = np.isfinite(target)
    if learnable(present).sum() < MIN_HOURS:
        return [], target
    alive = [column for column in range(1, offered.shape[1]) if np.isfinite(offered[near, column]).any()]
    series = {
        column: brownian_bridged(offered[:, column], first_hour, stream) for stream, column in enumerate(alive, 1)
    }
    closeness = {column: _closeness(target, series[column]) for column in alive}
    chosen = {0: target}
    for column in sorted(alive, key=lambda column: -closeness[column]):
        shared = present & np.isfinite(series[column])
        if closeness[column] >= MIN_CORRELATION and len(chosen) <= MAX_RELATED and learnable(shared).sum() >= MIN_HOURS:
            chosen[column], present = series[column], shared
    return list(chosen), np.column_stack(list(chosen.values()))


def _closeness(target: Floats, other: Floats) -> float:
    """The correlation of half-day changes, which a shared season or trend cannot fake."""
    ours, theirs = target[12:] - target[:-12], other[12:] - other[:-12]
    both = np.isfinite(ours + theirs)
    ours, theirs = ours[both], theirs[both]
    return float(abs(ours @ theirs) / (np.sqrt((ours @ ours) * (theirs @ theirs)) + 1e-12))


def _smooth(model: Autoregression, series: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of the first series at each hour, given every series at all hours."""
    states, count = model.selection.shape
    smoother = KalmanSmoother(
        count,
        states,
        count,
        design=np.eye(count, states),
        obs_cov=1e-6 * np.eye(count),
        transition=model.transition,
        selection=model.selection,
        state_cov=model.innovation_covariance,
        tolerance=0,
    )
    smoother.bind(np.ascontiguousarray(series))
    smoother.initialize_known(np.zeros(states), np.eye(states))
    result = smoother.smooth(SMOOTHER_STATE | SMOOTHER_STATE_COV, update_filter=False)
    return result.smoothed_state[0], result.smoothed_state_cov[0, 0].clip(0)
