"""The product's training on ten years of Virginia Beach, against the forecasting paper's LSTM, in one run.

python -m benchmarks.training DATA_DIR [--years N] [--epochs N]

The paper's recipe trains one network for each variable, on the first 70% of the three-hourly values. TensorFlow is
imported before either is timed; each pays for compiling its own graphs.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pandas as pd

from benchmarks.gaps import buoy
from ops_core.config.root import Config
from ops_core.config.sites import SitePlan
from ops_core.forecasting.learning import Work, learn
from ops_core.observations.record import Record
from ops_core.studies.paper_network import STEP_HOURS, split_time, train_paper_network
from ops_core.studies.recipe import PaperRecipe
from ops_core.studies.record import every
from ops_core.variables import FORECAST_VARIABLES

LAST_HOUR = pd.Timestamp("2018-12-31T23:00Z")


def virginia() -> SitePlan:
    station = {"source": "ndbc", "id": "44014", "wind_height_m": 5}
    site = {"latitude": 36.61, "longitude": -74.84, "timezone": "UTC", "wind": "buoy", "waves": "buoy"}
    return Config.model_validate({"stations": {"buoy": station}, "sites": {"virginia": site}}).plan("virginia")


def train_product(record: Record) -> None:
    decision = learn(Work("retrain", "asked for"), None, record, virginia(), LAST_HOUR)
    if decision.model is None or not decision.model.members:
        raise SystemExit(f"No network was trained: {decision.reason}")


def train_paper(record: Record, recipe: PaperRecipe) -> None:
    for variable in FORECAST_VARIABLES:
        series = every(STEP_HOURS, record.own[variable])
        train_paper_network(series[: split_time(series)], "lstm", recipe)


def seconds(train: Callable[[], None]) -> np.ndarray:
    started = np.array([perf_counter(), process_time()])
    train()
    return np.array([perf_counter(), process_time()]) - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--years", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=PaperRecipe().epochs, help="of the paper's recipe")
    arguments = parser.parse_args()
    first_hour = LAST_HOUR - pd.DateOffset(years=arguments.years)
    record = buoy(arguments.data, "ndbc/44014h20[01]?.txt.gz").between(first_hour, LAST_HOUR)
    ours = seconds(lambda: train_product(record))
    paper = seconds(lambda: train_paper(record, PaperRecipe(epochs=arguments.epochs)))
    table = pd.DataFrame([ours, paper, ours / paper], ["Seawindow", "The paper's LSTM", "Ratio"], ["wall s", "CPU s"])
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
