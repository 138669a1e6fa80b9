"""A ridge regression for each lead, which borrows from neighbouring leads and starts from a prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ops_core.forecasting.scale import LEADS
from ops_core.variables import Floats

# Neighbours count for more as the lead grows, since errors change more slowly there.
NEARBY = np.exp(-0.5 * ((LEADS[:, None] - LEADS) / (0.7 + LEADS[:, None] / 4)) ** 2).astype(np.float32)
NEARBY /= NEARBY.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Predictor:
    values: Floats | float  # broadcasts to issues by leads
    doubt: float  # how far its coefficient may be from zero, as a standard deviation


class Pairs:
    """The past issues and leads at which a forecast can be compared with a measurement."""

    def __init__(self, known: np.ndarray) -> None:
        self.known = known
        self._per_lead = np.maximum(NEARBY @ known.sum(axis=0, dtype="f4"), 1e-6)
        # A station that reports every third hour still gives one case a day.
        padded = np.pad(known, ((0, 0), (1, 1)), mode="edge")
        self.cases = NEARBY @ (padded[:, :-2] | known | padded[:, 2:]).sum(axis=0, dtype="f4")

    def mean(self, values: Floats, prior: Floats | float = 0, prior_cases: float = 1e-3) -> Floats:
        """By lead."""
        seen = NEARBY @ np.where(self.known, values, 0).sum(axis=0) / self._per_lead
        return (self.cases * seen + prior_cases * prior) / (self.cases + prior_cases)

    def regress(
        self, target: Floats, predictors: Sequence[Predictor], noise: Floats, robust: bool = False
    ) -> tuple[Floats, Floats]:
        """Fitted values at every issue, and by lead how much larger the error is out of sample than in it."""
        issues, leads = self.known.shape
        design = np.empty((leads, len(predictors) + 1, issues), np.float32)
        for column, predictor in enumerate(predictors):
            design[:, column] = np.broadcast_to(predictor.values, (issues, leads)).T
        design[:, -1] = np.where(self.known, target, 0).T
        products = (design * self.known.T[:, None]) @ design.transpose(0, 2, 1)
        weights = NEARBY * (self.cases / self._per_lead)[:, None]
        products = (weights @ products.reshape(leads, -1)).reshape(products.shape).astype(float)
        gram, moments = products[:, :-1, :-1], products[:, :-1, -1:]
        penalty = noise[:, None, None] ** 2 * np.diag([predictor.doubt**-2 for predictor in predictors])
        inverse = np.linalg.inv(gram + penalty)
        freedom = np.einsum("lij,lji->l", inverse, gram)

        def solve(moments: Floats) -> Floats:
            return ((inverse @ moments).transpose(0, 2, 1).astype("f4") @ design[:, :-1])[:, 0].T

        fitted = solve(moments)
        if robust:  # one Huber step, so that a few wild misses do not set the weights
            residual = np.where(self.known, target - fitted, 0)
            limit = 1.5 * self.mean(np.abs(residual))
            tamed = np.where(self.known, fitted + residual.clip(-limit, limit), 0).astype("f4")
            fitted = solve((weights @ (design[:, :-1] @ tamed.T[:, :, None])[..., 0])[..., None])
        return fitted, np.sqrt((self.cases + freedom + 1) / np.maximum(self.cases - freedom + 1, 1), dtype="f4")


def row_mean(values: Floats) -> Floats:
    """As a column; zero for a row with no value."""
    return np.nansum(values, axis=1, keepdims=True) / np.maximum(np.isfinite(values).sum(axis=1, keepdims=True), 1)
