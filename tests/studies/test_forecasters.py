import numpy as np
import pandas as pd
import pytest

from ops_core.errors import SeawindowError
from ops_core.observations.record import Record
from ops_core.reporting.page import render_page
from ops_core.studies.forecasters import CELLS, DEFAULT, LEAD_HOURS, PERSISTENCE, Trial, forecaster_scores
from ops_core.studies.forecasters_page import study_forecasters
from ops_core.studies.paper_network import complete_runs, split_time
from ops_core.studies.recipe import PaperRecipe
from tests.support.gaps import series, weather
from tests.support.scenarios import build_plan

TINY = PaperRecipe(units=8, dropout=0, epochs=10, lags=2)
WIND = weather(100)[["wind_speed"]]


@pytest.fixture(scope="module")
def study():
    return study_forecasters(Record(WIND), build_plan(waves=None), TINY, 1, print)


def test_the_split_counts_measurements_and_not_outages():
    values = series([*[1] * 7, *[np.nan] * 50, *[1] * 3])
    assert split_time(values) == values.index[6]


def test_no_run_reaches_across_a_gap():
    assert complete_runs(series([1, 2, np.nan, 3, 4, 5]), 2).to_numpy().tolist() == [[1, 2], [3, 4], [4, 5]]


def test_scores_skip_unmeasured_hours_and_average_the_repeats():
    measured = np.repeat([[5], [7], [np.nan]], len(LEAD_HOURS), axis=1)
    values = [np.full(measured.shape, value) for value in (6.0, 5.0)]
    trials = [Trial("wind_speed", "GRU", 1, pd.DatetimeIndex([]), measured, one, one - 1, one + 1) for one in values]
    row = forecaster_scores(trials).iloc[0]
    assert [row.forecasts, row.rmse, row.mae, row.coverage, row.width] == pytest.approx(
        [2, (1 + 2**0.5) / 2, 1, 0.75, 2]
    )


def test_every_model_is_scored_on_the_same_forecasts(study):
    assert set(study.table.model) == {DEFAULT, PERSISTENCE, *CELLS}
    assert (study.table.groupby("lead_hours").forecasts.nunique() == 1).all()


def test_persistence_errs_by_the_three_hour_change_over_the_last_thirty_days(study):
    changes = WIND.wind_speed.iloc[::3].iloc[-241:].diff()
    rmse = study.table.set_index(["model", "lead_hours"]).rmse
    assert rmse[PERSISTENCE, 3] == pytest.approx(np.sqrt((changes**2).mean()))


def test_each_model_knows_more_of_the_next_hours_than_of_the_third_day(study):
    rmse = study.table.pivot(index="model", columns="lead_hours", values="rmse")
    assert (rmse[3] < 0.6 * rmse[72]).all()


def test_the_papers_figures_are_marked_as_from_other_data(study):
    assert "From other data" in render_page(study.page)


def test_a_short_record_is_refused_before_any_training():
    with pytest.raises(SeawindowError, match="about two months"):
        study_forecasters(Record(weather(20)), build_plan(), TINY, 1, pytest.fail)
