import numpy as np
import pytest

from ops_core.observations.quality import Quality, judge
from tests.support.tables import samples, station, wavering

WIND, WAVES = "wind_speed", "wave_height"


def left_out(variable, values, step="1h", **others):
    verdicts = judge(samples(step, **{variable: values}, **others), station())[variable]
    return [value for value, verdict in zip(values, verdicts, strict=True) if verdict > Quality.ABSENT]


@pytest.mark.parametrize("step", ["1min", "10min", "1h", "3h"])
@pytest.mark.parametrize(
    ("variable", "level", "bad"),
    [(WAVES, 1.5, [7]), (WAVES, 1.5, [7, 8]), (WAVES, 4, [0.2]), (WAVES, 1, [-1]), (WIND, 7, [35]), (WIND, 7, [80])],
)
def test_spikes_and_impossible_values_go_and_their_neighbours_stay(variable, level, bad, step):
    assert left_out(variable, [*wavering(level, 8), *bad, *wavering(level, 8)], step) == bad


def test_a_burst_that_starts_and_ends_too_steeply_goes_whole():
    assert left_out(WAVES, [*wavering(1, 9), *wavering(7, 12), *wavering(1, 9)], "10min") == wavering(7, 12)


def test_a_sea_that_collapses_is_a_buoy_on_deck():
    assert left_out(WAVES, [*wavering(3, 9), *wavering(0.15, 10)]) == wavering(0.15, 10)


@pytest.mark.parametrize(
    ("variable", "storm"),
    [
        (WAVES, [1, 1.2, 2.3, 3.8, 6.2, 8.6, 10.9, 12.4, 10.2, 8, 6.5, 5]),
        (WIND, [4, 4.6, 14, 21, 28, 34, 27, 19, 12, 10]),
    ],
)
def test_a_storm_survives_at_every_hour_of_its_rise(variable, storm):
    assert [left_out(variable, storm[:hours]) for hours in range(1, len(storm) + 1)] == [[]] * len(storm)


def test_a_spike_in_the_newest_sample_goes_even_if_printed_twice():
    assert left_out(WAVES, [*wavering(1, 9), 6]) == [6]
    assert left_out(WAVES, [*wavering(1, 9), 6, 6], "10min") == [6, 6]


def test_a_steep_rise_counts_once_the_next_sample_confirms_it():
    assert left_out(WAVES, [*wavering(1, 9), 4, 4.2]) == []


def test_a_squall_is_believed_at_once_where_the_gust_rises_too():
    wind = [*wavering(4.5, 9), 19]
    assert left_out(WIND, wind, wind_gust=np.multiply(wind, 1.3)) == []
    assert left_out(WIND, wind, wind_gust=[6] * 10) == [19]


@pytest.mark.parametrize("hours", [1, 3, 30])
@pytest.mark.parametrize("dead", [0, 0.35])
def test_an_anemometer_that_dies_in_a_breeze_never_reads_as_calm(hours, dead):
    assert left_out(WIND, [*wavering(7, 9), *[dead] * hours]) == [dead] * hours


def test_an_anemometer_that_seizes_in_a_calm_or_in_an_outage_is_caught():
    assert len(left_out(WIND, [3, 2, 1, *[0, 0.1] * 7])) == 14
    assert left_out(WIND, [*wavering(7, 9), *[np.nan] * 12, 0, 0]) == [0, 0]


def test_rounded_calms_survive():
    assert left_out(WIND, [4, 3, 2, *[1] * 14, *[0] * 8, 1, 2, 3]) == []
    assert left_out(WAVES, [0.5, 0.4, 0.3, *[0.2] * 40, 0.3]) == []


def test_a_fine_sensor_may_repeat_briefly_but_not_for_long():
    assert left_out(WIND, [*wavering(6, 9), *[6.13] * 9, *wavering(6, 9)]) == []
    assert left_out(WIND, [*wavering(6, 9), *[6.13] * 10, *wavering(6, 9)]) == [6.13] * 10


def test_a_flagged_height_takes_its_period_with_it():
    verdicts = judge(samples(wave_height=[1, 1.1, 1.2], peak_period=[8, 8, 8], wave_flag=[1, 3, np.nan]), station())
    assert verdicts[WAVES].tolist() == [Quality.GOOD, Quality.FLAGGED, Quality.GOOD]
    assert verdicts["peak_period"].tolist() == [Quality.GOOD, Quality.INCONSISTENT, Quality.GOOD]


def test_a_dead_gust_channel_does_not_take_the_wind_with_it():
    verdicts = judge(samples(wind_speed=[8, 9], wind_gust=[0, 0]), station())
    assert (verdicts[WIND].tolist(), verdicts["wind_gust"].tolist()) == ([0, 0], [Quality.INCONSISTENT] * 2)
