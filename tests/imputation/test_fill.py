import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ops_core.clock import DAY, HOUR
from ops_core.config.methods import Filling
from ops_core.imputation.fill import COLUMNS, fill_gaps, fill_series, refill_span
from ops_core.observations.record import Record, site_record
from ops_core.simulation import with_outages
from ops_core.studies.outages import spaced
from tests.support.gaps import START, damaged, nearby, series, weather
from tests.support.scenarios import build_plan

PLAN = build_plan()
NAN = np.nan


def filled(values, variable="wind_speed", **options):
    return fill_series(series(values, variable), np.empty((len(values), 0)), Filling(**options))


def ordered(rows):
    return rows.sort_values(["variable", "time"], ignore_index=True)


def test_a_record_too_short_to_learn_from_gets_a_line_and_says_so():
    rows = filled([4, NAN, NAN, 10])
    assert rows.value.tolist() == [4, 6, 8, 10]
    assert rows.status.tolist() == ["observed", "imputed", "imputed", "observed"]
    assert rows.method.dropna().tolist() == ["line", "line"]


@pytest.mark.parametrize(("hours", "status"), [(72, "imputed"), (73, "missing")])
def test_a_gap_longer_than_the_limit_stays_missing_throughout(hours, status):
    assert set(filled([5, *[NAN] * hours, 6]).status.iloc[1:-1]) == {status}


def test_a_limit_of_zero_fills_nothing():
    assert filled([5, NAN, 6], max_gap_hours=0).status.iloc[1] == "missing"


def test_a_gap_that_is_still_open_is_not_filled():
    assert filled([NAN, 5, 6, NAN]).status.tolist() == ["missing", "observed", "observed", "missing"]


def test_an_empty_record_has_no_rows():
    rows = fill_gaps(site_record(PLAN.site, {"buoy": pd.DataFrame()}), [], PLAN)
    assert rows.empty
    assert list(rows) == COLUMNS


def test_other_variables_appear_only_where_measured():
    own = pd.concat([series([5, NAN, 7]), series([1000, NAN, 1002], "pressure")], axis=1)
    rows = fill_gaps(Record(own), [], build_plan(waves=None))
    assert rows.groupby("variable").status.agg(list).to_dict() == {
        "pressure": ["observed", "observed"],
        "wind_speed": ["observed", "imputed", "observed"],
    }


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    pattern=st.lists(st.one_of(st.just(NAN), st.just(0.0), st.floats(0, 40)), min_size=1, max_size=40),
    repeats=st.sampled_from([1, 30, 200]),
    variable=st.sampled_from(["wind_speed", "wave_height"]),
)
def test_filling_alters_no_measurement_and_keeps_each_fill_within_a_band_above_zero(pattern, repeats, variable):
    values = np.tile(pattern, repeats)[:600]
    rows = filled(values, variable)
    assert rows.value[rows.status == "observed"].tolist() == values[np.isfinite(values)].tolist()
    fills = rows[rows.status == "imputed"]
    assert ((fills.lower >= 0) & (fills.lower <= fills.value) & (fills.value <= fills.upper)).all()
    assert fills.method.notna().all()
    assert rows.value[rows.status == "missing"].isna().all()


@pytest.mark.parametrize(("first_days", "night_days"), [(20, 9), (330, 5), (400, 11)])
def test_a_record_that_arrives_night_by_night_is_filled_as_if_it_came_at_once(first_days, night_days):
    truth = weather(first_days + 3 * night_days)
    whole = Record(with_outages(truth).asfreq("h"), {"near": nearby(truth)})
    ends = START + (first_days + night_days * np.arange(4)) * DAY
    stored = fill_gaps(whole.between(None, ends[0]), [], PLAN)
    for before, tonight in pairwise(ends):
        needed, since = refill_span(before + HOUR, PLAN, START)
        stored = pd.concat([stored[stored.time < since], fill_gaps(whole.between(needed, tonight), [], PLAN, since)])
    assert (stored.method == "smoother").any()
    pd.testing.assert_frame_equal(ordered(stored), ordered(fill_gaps(whole, [], PLAN)))


def test_a_late_measurement_replaces_its_fill_and_moves_those_beside_it():
    truth = weather(30)
    record, late = damaged(truth, np.arange(len(truth)) // 10 == 50), truth.index[505]
    before = fill_gaps(record, [], PLAN).set_index(["variable", "time"]).loc["wind_speed"]
    record.own.loc[late, "wind_speed"] = 25
    after = fill_gaps(record, [], PLAN, refill_span(late, PLAN)[1]).set_index(["variable", "time"]).loc["wind_speed"]
    assert (before.status[late], after.status[late], after.value[late]) == ("imputed", "observed", 25)
    assert after.value[late - HOUR] > before.value[late - HOUR] + 5


def test_a_night_needs_about_a_year_and_rewrites_about_a_month_however_long_the_record():
    night = START + 7300 * DAY
    needed, since = refill_span(night, PLAN, START)
    assert night - 33 * DAY <= since <= night - 4 * DAY
    assert night - needed < 400 * DAY


def test_a_record_without_gaps_loads_no_statistics_library():
    code = (
        "import sys; from ops_core.imputation.fill import fill_gaps; from tests.support.scenarios import *;"
        "assert len(fill_gaps(build_record(), [], build_plan())); sys.exit('statsmodels' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("method", ["line", "arima", "lstm"])
def test_each_method_follows_the_weather_and_is_named_on_its_hours(method):
    truth = weather(12)[["wind_speed"]]
    cut = spaced(len(truth), 1)
    filling = Filling(method=method, lstm={"layers": 1, "units": 4, "epochs": 1})
    rows = fill_gaps(damaged(truth, cut), [], replace(build_plan(waves=None), filling=filling))[cut]
    assert set(rows.method) == {method}
    assert rows.value.between(rows.lower, rows.upper).all()
    assert np.abs(rows.value - truth.wind_speed[cut].to_numpy()).mean() < truth.wind_speed.std() / 2


@pytest.mark.parametrize("method", ["smoother", "arima", "lstm"])
def test_a_sensor_that_never_changes_is_filled_with_its_value(method):
    assert filled([*[3] * 200, NAN, *[3] * 50], method=method).value.iloc[200] == 3
