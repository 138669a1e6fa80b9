import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ops_core.errors import SourceError
from tests.support.tables import SI, read, utc

TIMES = [utc("2024-03-13 10:00"), utc("2024-03-13 11:00")]
A, B = "2024-03-13T10:00:00Z", "2024-03-13T11:00:00Z"

LAYOUTS = {
    "plain": f"time,Hs (m)\n{A},1.5\n{B},2.25\n",
    "decimal commas": f"time;Hs [m]\r\n{A};1,5\r\n{B};2,25\r\n",
    "quoted decimal commas": f'"time","Hs (m)"\n"{A}","1,5"\n"{B}","2,25"\n',
    "tabs, trailing": f"time\tHs_m\t\n{A}\t1.5\t\n{B}\t2.25\t\n",
    "bars, padded": f" TIME | WAVE HEIGHT (M) \n {A} |  1.5 \n {B} | 2.25 \n",
    "old line ends": f"time,Hs (m)\r{A},1.5\r{B},2.25\r",
    "spaces": "# time_utc hs_m\n2024-03-13 10:00 1.5\n2024-03-13 11:00 2.25\n",
    "aligned": "Time (UTC)         Wave height (m)\n2024-03-13 10:00   1.5\n2024-03-13 11:00   2.25\n",
    "preamble": f"Wave height by date and time\nDate:,2024-04-01\nDepth,30\n\ntime,Hs (m)\n{A},1.5\n{B},2.25\n",
    "title like a header": f"Wave height, time\ntime,Hs (m)\n{A},1.5\n{B},2.25\n",
    "units row": f"time,WaveHeight\nUTC,centimeters\n{A},150\n{B},225\n",
    "wrapped heading": f'time,"Wave height\n(m)"\n{A},1.5\n{B},2.25\n',
    "empty rows and a total": f"time,Hs (m)\n\n{A},1.5\n,\n{B},2.25\nMean,1.9\n",
    "newest first": f"time,Hs (m)\n{B},2.25\n{A},1.5\n",
    "header repeated": f"time,Hs\nUTC,m\n{A},1.5\ntime,Hs\nUTC,m\n{B},2.25\n",
    "row corrected later": f"time,Hs (m)\n{A},9\n{B},2.25\n{A},1.5\n",
    "row commented out": f"time,Hs (m)\n{A},1.5\n{B},2.25\n#{B},7\n",
    "lookalike columns": f"time,Hs (m),Hs max (m),Swell wave height (m),Hs (std)\n{A},1.5,3,1,0\n{B},2.25,4,1,0\n",
    "unnamed index": f",Hs (m)\n{A},1.5\n{B},2.25\n",
    "no final newline": f"time,Hs (m)\n{A},1.5\n{B},2.25",
    "epoch seconds": "Epoch Time ,Hs (m)\n1710324000 ,1.5\n1710327600 ,2.25\n",
    "epoch milliseconds": "timestamp,Hs (m)\n1710324000000,1.5\n1710327600000,2.25\n",
    "compact": "time (UTC),Hs (m)\n202403131000,1.5\n202403131100,2.25\n",
    "compact hours": "time (UTC),Hs (m)\n2024031310,1.5\n2024031311,2.25\n",
    "excel days": "time (UTC),Hs (m)\n45364.4166667,1.5\n45364.4583333,2.25\n",
    "date and time apart": "Date,Time (GMT),Hs (m)\n13/03/2024,10:00,1.5\n,11:00,2.25\n",
    "time as a number": "Date,Time UTC,Hs (m)\n20240313,1000,1.5\n20240313,1100,2.25\n",
    "date and hour": "Date,Hour (UTC),Hs (m)\n2024-03-13,10,1.5\n2024-03-13,11,2.25\n",
    "a column for each part": "Year,Month,Day,Hour (UTC),Minute,Hs (m)\n2024,3,13,10,0,1.5\n2024,3,13,11,0,2.25\n",
    "excel days and fractions": "Date,Time (UTC),Hs (m)\n45364,0.4166667,1.5\n45364,0.4583333,2.25\n",
    "excel days and a clock": "Date,Time (UTC),Hs (m)\n45364,10:00,1.5\n45364,11:00,2.25\n",
    "aligned, with a hole": f"time  hs_m  tp\n{A}  1.5  8\n{B}  2.25  8\n2024-03-13T12:00:00Z        9\n",
    "american": "time,Hs (m)\n3/13/24 5:00 AM -05:00,1.5\n3/13/24 12:00 PM +01:00,2.25\n",
    "month names": 'time,Hs (m)\n13-Mar-2024 10:00 GMT,1.5\n"Wed, March 13, 2024 11:00 UTC",2.25\n',
    "zone in the heading": "Time (UTC + 1),Hs (m)\n2024-03-13 11:00,1.5\n2024-03-13 12:00,2.25\n",
    "zone in the preamble": "Time Zone:\tUTC-5:00\ntime\tHs (m)\n2024-03-13 05:00\t1.5\n2024-03-13 06:00\t2.25\n",
    "stray years": f"time,Hs (m)\n1900-01-01T00:00Z,9\n1970-01-01T00:00Z,9\n{A},1.5\n{B},2.25\n2099-01-01T00:00Z,9\n",
    "year 9999": f"time,Hs (m)\n{A},1.5\n{B},2.25\n9999-12-31T00:00Z,9\n0001-01-01T00:00Z,9\n",
    "cut in a number": f"time,Hs (m)\n{A},1.5\n{B},2.25\n2024-03-13T12:00:00Z,1",
    "cut in a stamp": f'time,Hs (m)\n{A},1.5\n{B},2.25\n"2024-03-13T1',
    "two rows run together": f"time,Hs (m)\n{A},1.5\n{B},2.25\n2024-03-13T12:00:00Z,1,2024-03-13T13:00:00Z,3\n",
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_samples(text):
    assert read(text).wave_height.to_dict() == dict(zip(TIMES, [1.5, 2.25], strict=True))


DOUBTS = {
    "no unit": (f"time,WindSpeed\n{A},5\n", r'mast.csv: column "WindSpeed" has no unit.*units = .* \[stations.mast\]'),
    "no zone": ("time,Hs (m)\n2024-03-13 10:00,1\n", 'no time zone. Add timezone = "UTC"'),
    "summer time": ("time (GMT/BST),Hs (m)\n2024-07-13 10:00,1\n", "no time zone"),
    "day order": ("time,Hs (m)\n01/02/2024 10:00Z,1\n", "day or its month first. Add day_first"),
    "two winds": (f"time,Wind speed 10m (m/s),Wind speed 80m (m/s)\n{A},5,7\n", "could be wind_speed. Add columns"),
    "two waves": (f"time,Hs (m),WaveHeight (m)\n{A},1,2\n", "could be wave_height"),
    "two times": (f"time_utc,time_local,Hs (m)\n{A},{B},1\n", "could be time"),
    "two of one name": (f"time,Hs (m),Hs (m)\n{A},1,2\n", "2 columns are called"),
    "no variable": (f"time,Welle\n{A},1\n", 'none of "time", "Welle" is plainly'),
    "no time": (f"Wann,Hs (m)\n{A},1\n", "is plainly the time"),
    "several stations": (f"station,time,Hs (m)\nM2,{A},1\nM3,{A},2\n", 'several stations.*id = "M2"'),
    "several places": (
        "time,Hs (m)\n" + "".join(f"2024-03-13T1{h}:00Z,{n}\n" for h in range(4) for n in (1, 2)),
        "differ",
    ),
    "bare decimal commas": (f"time,Hs (m)\n{A},1,5\n{B},2,25\n", "more cells than"),
    "units in cells": ("time,Hs (m)\n" + f"{A},3 ft\n" * 3, "only the number"),
    "unit changes": (f"time,Hs\nUTC,m\n{A},1.5\ntime,Hs\nUTC,ft\n{B},7\n", "second header"),
    "order changes": (f"time,Hs (m),Tp\n{A},1.5,8\ntime,Tp,Hs (m)\n{B},8,1.5\n", "second header"),
    "year first, short": ("time,Hs (m)\n" + "".join(f"24-03-1{d} 10:00Z,1\n" for d in range(5)), "two-digit year"),
    "all in the future": ("time,Hs (m)\n2099-01-01T00:00Z,1\n", "none lies between"),
    "too long": ("time,Hs (m)\n1941-01-01T00:00Z,1\n2024-01-01T00:00Z,1\n", "limit of 70 years"),
    "time of day unnamed": ("Date,Uhr,Hs (m)\n" + "2024-03-13,1:00,1\n" * 3, "no time of day"),
    "another epoch": ("time,Hs (m)\nseconds since 2000-01-01,m\n763639200,1\n", "seconds since 2000"),
    "beaufort": (f"time,Wind (Bft)\n{A},5\n", "Beaufort"),
    "not text": ("\x89PNG\0\0\0\rIHDR", "not a text file"),
    "a web page": ("<html><body>Not found</body></html>", "no line names"),
}


@pytest.mark.parametrize(("text", "message"), DOUBTS.values(), ids=DOUBTS)
def test_what_is_ambiguous_is_named_and_not_guessed(text, message):
    with pytest.raises(SourceError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("heading", "variable", "value"),
    [
        ("Wind speed (knots)", "wind_speed", 5.1444),
        ("WindSpeed_km_h", "wind_speed", 2.7778),
        ("wind speed in mph", "wind_speed", 4.4704),
        ("WS_ms_Avg", "wind_speed", 10),
        ("wind_speed_10min [m s-1]", "wind_speed", 10),
        ("1-hour mean wind speed at 90m(m/s)", "wind_speed", 10),
        ("Hs (Hm0)(ft)", "wave_height", 3.048),
        ("SignificantWaveHeight_cm", "wave_height", 0.1),
    ],
)
def test_a_unit_in_the_heading_is_converted(heading, variable, value):
    assert read(f"time,{heading}\n{A},10\n")[variable].item() == pytest.approx(value, abs=1e-4)


def test_a_gust_with_no_unit_has_the_winds():
    assert read(f"time,wind (km/h),gust\n{A},18,36\n").wind_gust.item() == pytest.approx(10)


def test_a_configured_unit_that_contradicts_the_file_is_refused_until_the_header_is_distrusted():
    text = f"time,wind (knots)\n{A},10\n"
    with pytest.raises(SourceError, match="is in knots, but the configuration says m/s"):
        read(text, units=SI)
    assert read(text, units=SI, trust_header=False).wind_speed.item() == 10


@pytest.mark.parametrize(
    "mark", ["", "NAN", "MM", "-", "n/a", "#DIV/0!", "INF", "-999", "-9999", "99.0", "99.9", "9999"]
)
def test_a_missing_mark_is_no_reading(mark):
    assert read(f"time,wind (knots)\n{A},{mark}\n{B},10\n").index.tolist() == TIMES[1:]


def test_nines_that_a_variable_can_read_are_kept():
    rows = read(f"time,Hs (cm),wind direction,pressure,visibility (m)\n{A},99,99,999,9999\n")
    assert rows.iloc[0].to_dict() == {"wind_direction": 99, "wave_height": 0.99, "pressure": 999, "visibility": 9999}


def test_a_comma_in_thousands_is_no_decimal_mark():
    rows = read(f'time,Hs (m),pressure,visibility (m)\n{A},"1,250","1,004","12,000"\n')
    assert rows.iloc[0].tolist() == [1.25, 1004, 12000]


def test_a_visibility_too_small_for_metres_is_not_read_without_its_unit():
    text = f"time,Hs (m),visibility\n{A},1,12\n"
    assert "visibility" not in read(text)
    assert read(text, units={"visibility": "km"}).visibility.item() == 12000


def test_one_station_is_taken_from_several():
    assert read(f"station_id,time,Hs (m)\nM2,{A},1\nM3,{A},2\n", id="m3").wave_height.tolist() == [2]
    with pytest.raises(SourceError, match='no rows for "M9"'):
        read(f"station_id,time,Hs (m)\nM2,{A},1\n", id="M9")


def test_a_wrong_day_order_is_refused_rather_than_half_read():
    text = "time,Hs (m)\n" + "".join(f"03/{day}/2024 10:00Z,1\n" for day in range(10, 17))
    with pytest.raises(SourceError, match="cannot be read with day_first = true"):
        read(text, day_first=True)


def test_a_toa5_file_needs_only_its_column_and_zone():
    text = (
        '"TOA5","mast","CR1000"\n"TIMESTAMP","RECORD","A80","A80_Std"\n"TS","RN","meters/second","meters/second"\n'
        '"","","Avg","Std"\n"2024-03-13 10:00:00",0,8.5,1\n"2024-03-13 10:10:00",1,"NAN",1\n'
    )
    assert read(text, columns={"wind_speed": "a80"}, timezone="UTC").wind_speed.to_dict() == {TIMES[0]: 8.5}


@pytest.mark.parametrize(
    ("preamble", "configured"),
    [
        ("Time stamps indicate the beginning of the time step.\n", {}),
        ("NRG Export Service\n", {}),
        ("", {"stamps": "start"}),
    ],
)
def test_stamps_at_the_start_move_to_the_end_of_their_interval_even_before_a_gap(preamble, configured):
    rows = "".join(f"2024-03-13 {time}Z\t5\n" for time in ("09:40", "09:50", "11:00", "11:10"))
    times = read(f"{preamble}Date/Time\tWind (m/s)\n{rows}", **configured).index
    assert times.strftime("%H:%M").tolist() == ["09:50", "10:00", "11:10", "11:20"]


def test_a_lone_stamp_at_the_start_needs_its_step():
    with pytest.raises(SourceError, match="step_minutes"):
        read(f"time,Hs (m)\n{A},1\n", stamps="start")
    assert read(f"time,Hs (m)\n{A},1\n", stamps="start", step_minutes=60).index.tolist() == TIMES[1:]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.sampled_from(["Europe/Dublin", "Europe/Berlin", "America/New_York"]),
    st.sampled_from(["2024-03-09", "2024-03-30", "2024-10-26", "2024-11-02"]),
    st.sampled_from(["10min", "1h"]),
    st.sampled_from(["oldest first", "newest first", "sorted by the clock"]),
)
def test_local_time_is_read_across_both_clock_changes(zone, day, step, order):
    times = pd.date_range(day, utc(day).tz_localize(None) + pd.Timedelta(days=2), freq=step, tz="UTC")
    lines = [f"{time:%Y-%m-%d %H:%M},{n / 100}\n" for n, time in enumerate(times.tz_convert(zone))]
    lines = {"oldest first": lines, "newest first": lines[::-1], "sorted by the clock": sorted(lines)}[order]
    rows = read("time,Hs (m)\n" + "".join(lines), timezone=zone)
    assert rows.wave_height.to_dict() == {time: n / 100 for n, time in enumerate(times)}


def test_an_autumn_hour_seen_only_once_is_left_out():
    text = "time,Hs (m)\n2024-10-27 00:00,1\n2024-10-27 01:00,2\n2024-10-27 02:00,3\n"
    assert read(text, timezone="Europe/London").wave_height.tolist() == [1, 3]


def test_a_clock_that_ignores_summer_time_is_noticed():
    lines = [f"{time},1\n" for time in pd.date_range("2024-03-31", periods=24, freq="10min")]
    with pytest.raises(SourceError, match="clocks of Europe/London skipped"):
        read("time,Hs (m)\n" + "".join(lines), timezone="Europe/London")


def test_each_period_has_its_own_id_column_and_unit():
    text = f"station,time,Old,New\nA,{A},10,\nB,{A},,3\nA,{B},20,\nB,{B},,4\n"
    period = {"end": "2024-03-13T10:30Z", "id": "A", "columns": {"wave_height": "Old"}, "units": {"wave_height": "cm"}}
    today = {"id": "B", "columns": {"wave_height": "New"}, "units": SI, "periods": [period]}
    assert read(text, **today).wave_height.tolist() == [0.1, 4]
    assert read(f"station,time,Old\nA,{A},10\n", **today).wave_height.tolist() == [0.1]


@pytest.mark.parametrize(
    ("header", "configured", "failed"),
    [
        ("Hs (m),QC_Flag,a,b,c", {}, [3, 4]),
        ("Hs (m),Hs_qc,Flag,b,c", {}, [3, 4]),
        ("Hs (Hm0)(m),Flag,Hmax (m),Tp (s),Tz (Tm)(s)", {}, [1, 7]),
        ("Hs (m),Status,a,b,c", {"columns": {"wave_flag": "Status"}, "bad_flags": [2]}, [2]),
    ],
)
def test_a_publishers_flags_are_read_on_its_own_scale(header, configured, failed):
    rows = read(f"time,{header}\n" + "".join(f"2024-03-13T0{n}:00Z,1,{n},1,8,5\n" for n in range(8)), **configured)
    assert rows.index[rows.wave_flag == 4].hour.tolist() == failed


@pytest.mark.parametrize("text", ["", "\n", "time,Hs (m)\n", "time,Hs\nUTC,m\n"])
def test_a_file_with_no_rows_yet_is_empty(text):
    assert read(text).empty
