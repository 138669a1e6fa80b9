"""The imputation paper's stacked LSTM: it predicts each hour's change from the last ones, stepping through a gap."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ops_core.config.methods import StackedLstm
from ops_core.imputation.gaps import CONTEXT_HOURS, MIN_HOURS, Stretch
from ops_core.networks import Architecture, Examples, Shape, Training, network
from ops_core.variables import Floats

HEAD = (8,)
VALIDATION_SHARE = 0.15


def fill_by_lstm(stretch: Stretch, recipe: StackedLstm) -> Floats | None:
    """None unless there is a week of consecutive hourly measurements to learn from."""
    month = stretch.month()
    values, wanted = stretch.target[month].copy(), stretch.wanted[month]
    if len(values) < MIN_HOURS:
        return None
    runs = sliding_window_view(np.diff(values), recipe.lags + 1)
    runs = runs[np.isfinite(runs).all(axis=1)]
    if len(runs) < MIN_HOURS or not runs.any():
        return None
    scale = np.abs(runs).mean()
    training, validation = (
        Examples([part[:, :-1, None]], part[:, -1:])
        for part in np.split(runs / scale, [round(len(runs) * (1 - VALIDATION_SHARE))])
    )
    layers = (recipe.units,) * recipe.layers
    architecture = Architecture("lstm", layers, HEAD, recipe.dropout, stateful_batch=1 if recipe.stateful else None)
    model = network(architecture, Shape(steps=recipe.lags, features=1, outputs=1))
    schedule = Training(learning_rate=0.003, batch_size=16, epochs=recipe.epochs, patience=8)
    weights = model.fit(model.initial_weights(), training, validation, schedule)

    replayed = CONTEXT_HOURS if recipe.stateful else 0  # to rebuild the state that it would have at this hour
    for hour in np.flatnonzero(wanted):
        changes = np.append(np.zeros(recipe.lags), np.nan_to_num(np.diff(values[:hour]))) / scale
        inputs = sliding_window_view(changes[-recipe.lags - replayed :], recipe.lags)
        values[hour] = max(values[hour - 1] + scale * model.predict(weights, [inputs[..., None]])[-1, 0], 0)
    return values[wanted]
