import pytest

from ops_core.config.guidance import VendorFiles
from ops_core.errors import SourceError
from ops_core.sources.vendor_table import read_runs
from tests.support.tables import utc

TIMES = "2024-03-13T00:00Z,2024-03-13T03:00Z"


def read(text, **settings):
    return read_runs([text], "run.csv", VendorFiles(source="files", path="vendor/*", **settings), "vendor")


def test_a_run_is_published_after_its_delay_and_converted_to_si():
    (row,) = read(f"Issued;Valid time;Hs (ft)\n{TIMES.replace(',', ';')};10,0\n", delay_hours=6).to_dict("records")
    times = {"issued_at": "00:00", "published_at": "06:00", "valid_at": "03:00"}
    assert row == {name: utc(f"2024-03-13 {time}") for name, time in times.items()} | {"wave_height": 3.048}


def test_impossible_values_and_stray_stamps_are_dropped():
    lines = [f"{TIMES},1", "2024-03-13T00:00Z,2024-03-13T04:00Z,-1", "2024-03-13T00:00Z,2099-01-01T00:00Z,2"]
    lines += ["2099-01-01T00:00Z,2099-01-01T03:00Z,3"]
    assert read("issued_at,valid_at,Hs (m)\n" + "\n".join(lines) + "\n").wave_height.tolist() == [1]


def test_winds_are_told_apart_by_the_heights_in_their_names():
    runs = read(f"issued_at,valid_at,wind_speed_100m (m/s),wind_speed_10m (m/s)\n{TIMES},12,9\n")
    assert (runs.wind_speed.item(), runs.upper_wind_speed.item()) == (9, 12)


def test_the_eastward_part_of_a_gale_from_the_north_is_not_taken_for_its_speed():
    assert read(f"issued_at,valid_at,U10 (m/s)\n{TIMES},18\n").wind_speed.item() == 18
    assert "wind_speed" not in read(f"issued_at,valid_at,u10 (m/s),v10 (m/s),swh (m)\n{TIMES},1,-18,3\n")
    assert read(f"issued_at,valid_at,U10,V10,WS (m/s)\n{TIMES},1,-18,18\n").wind_speed.item() == 18


def test_hub_height_wind_is_not_taken_for_ten_metre_wind():
    text = f"issued_at,valid_at,wind_speed_100m (m/s)\n{TIMES},12\n"
    with pytest.raises(SourceError, match=r"wind_height_m = 100 under \[guidance.vendor\]"):
        read(text)
    assert read(text, wind_height_m=100).wind_speed.item() == 12


def test_each_run_passes_through_the_autumn_hour_twice():
    lines = [f"2024-10-26 {issue}:00,2024-10-27 01:00,{height}\n" for issue in (12, 18) for height in (1, 2)]
    runs = read("issued_at,valid_at,Hs (m)\n" + "".join(lines), timezone="Europe/London")
    assert list(zip(runs.valid_at.dt.hour, runs.wave_height, strict=True)) == [(0, 1), (1, 2)] * 2


def test_one_late_date_settles_the_day_order_of_both_columns():
    assert read("issued_at,valid_at,Hs (m)\n12/03/2024 00:00Z,13/03/2024 00:00Z,1\n").issued_at.item() == utc(
        "2024-03-12"
    )


def test_a_forecast_with_no_issue_time_is_refused():
    with pytest.raises(SourceError, match="plainly issued_at"):
        read("time,Hs (m)\n2024-03-13T00:00Z,1\n")
