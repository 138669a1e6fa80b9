"""NDBC's site as it would stand on a given day: yearly and monthly archives, and 45 days of realtime rows."""

import gzip

import pandas as pd

from tests.support.web import WebServer

COLUMNS = {
    "WDIR": ("wind_direction", "degT", 999),
    "WSPD": ("wind_speed", "m/s", 99),
    "GST": ("wind_gust", "m/s", 99),
    "WVHT": ("wave_height", "m", 99),
    "DPD": ("peak_period", "sec", 99),
    "PRES": ("pressure", "hPa", 9999),
}


class Ndbc(WebServer):
    """`stations` holds each id's samples in SI. Move `today` on to publish more; `files` overrides a path."""

    def __init__(self, stations, today):
        super().__init__()
        self.stations, self.today, self.files = stations, today, {}

    def answer(self, asked):
        path = asked.path.removeprefix("/")
        if path in self.files:
            return 200, self.files[path]
        for code, samples in self.stations.items():
            if len(rows := self._published(code, samples[: self.today]).get(path, ())):
                text = ndbc_text(rows, realtime="realtime2" in path).encode()
                return 200, gzip.compress(text, 1) if path.endswith(".gz") else text
        return 404, b"<html><title>404 Not Found</title></html>"

    def _published(self, code, samples):
        """A month appears on the 15th of the next, and a year in the March after it."""
        files = {f"data/realtime2/{code.upper()}.txt": samples[self.today - pd.Timedelta(days=45) :]}
        latest_month = pd.Period(f"{self.today - pd.Timedelta(days=14):%Y-%m}") - 1
        latest_year = self.today.year - 1 - (self.today.month < 3)
        for year, rows in samples.groupby(samples.index.year):
            if year <= latest_year:
                files[f"data/historical/stdmet/{code.lower()}h{year}.txt.gz"] = rows
                continue
            for number, days in rows.groupby(rows.index.month):
                month = pd.Period(year=year, month=number, freq="M")
                ending = ".txt" if month == latest_month else f"{'123456789abc'[number - 1]}{year}.txt.gz"
                if month <= latest_month:
                    files[f"data/stdmet/{month.strftime('%b')}/{code.lower()}{ending}"] = days
        return files


def ndbc_text(samples, realtime=False):
    """Realtime files run newest first, with MM for a gap and a decimal less."""
    table = pd.DataFrame({name: samples.get(variable) for name, (variable, *_) in COLUMNS.items()}, dtype=float)
    table = table.round(1)[::-1] if realtime else table.round(2).fillna({name: c[2] for name, c in COLUMNS.items()})
    head = f"#YY  MM DD hh mm {' '.join(COLUMNS)}\n#yr  mo dy hr mn {' '.join(c[1] for c in COLUMNS.values())}\n"
    return head + table.to_csv(header=False, na_rep="MM", date_format="%Y,%m,%d,%H,%M").translate({44: " ", 34: None})
