"""An ERDDAP server with the Irish buoys' dataset: knots, NaN, and a 404 for no rows."""

import operator
import re
from urllib.parse import unquote

import pandas as pd

from ops_core.variables import KNOT_MS
from tests.support.web import WebServer

# For each of our variables: the dataset's name, its unit, and that unit's size in SI.
IWB_NETWORK = {
    "wind_speed": ("WindSpeed", "knots", KNOT_MS),
    "wind_gust": ("Gust", "knots", KNOT_MS),
    "wind_direction": ("WindDirection", "degrees true", 1),
    "wave_height": ("WaveHeight", "meters", 1),
    "mean_period": ("WavePeriod", "seconds", 1),
    "peak_period": ("Tp", "seconds", 1),
    "wave_direction": ("MeanWaveDirection", "degrees_true", 1),
    "pressure": ("AtmosphericPressure", "millibars", 1),
    "air_temperature": ("AirTemperature", "degrees_C", 1),
    "sea_temperature": ("SeaTemperature", "degrees_C", 1),
}
COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}


class Erddap(WebServer):
    """`stations` holds each id's samples in SI, indexed by UTC time. It may be changed between requests."""

    prefix = "/erddap"

    def __init__(self, stations, dataset="IWBNetwork", layout=IWB_NETWORK, station_column="station_id", max_rows=None):
        super().__init__()
        self.stations, self.dataset, self.layout = stations, dataset, layout
        self.station_column, self.max_rows = station_column, max_rows

    @property
    def units(self):
        own = {name: unit for name, unit, _ in self.layout.values()}
        return {self.station_column: "", "time": "UTC", **own, "QC_Flag": ""}

    def answer(self, asked):
        if asked.path == f"/erddap/info/{self.dataset}/index.csv":
            types = {self.station_column: "String"}
            lines = [f"variable,{name},,{types.get(name, 'double')},\n" for name in self.units]
            return 200, "".join(["Row Type,Variable Name,Attribute Name,Data Type,Value\n", *lines]).encode()
        if asked.path != f"/erddap/tabledap/{self.dataset}.csv":
            return _error(404, f"Not Found: Currently unknown datasetID={asked.path.split('/')[3]}")
        if re.search('[<>"]', asked.query):
            return _error(400, "Invalid character found in the request target")
        names, *constraints = map(unquote, asked.query.split("&"))
        columns, rows = names.split(","), self._table()
        if unknown := set(columns) - set(self.units):
            return _error(400, f"Bad Request: Query error: Unrecognized variable={min(unknown)}")
        for constraint in constraints:
            parts = re.fullmatch(r'(time)([<>]=?)(.+)|(\w+)(=)"(.*)"', constraint)
            if not parts:
                return _error(400, "Bad Request: Query error: Unrecognized constraint variable")
            column, sign, bound = (part for part in parts.groups() if part is not None)
            rows = rows[COMPARE[sign](rows[column], pd.Timestamp(bound) if column == "time" else bound)]
        if rows.empty:
            return _error(404, "Not Found: Your query produced no matching results. (nRows = 0)")
        if self.max_rows and len(rows) > self.max_rows:
            return _error(413, "Payload Too Large: Your query produced too much data.")
        head = f"{names}\n{','.join(self.units[name] for name in columns)}\n"
        body = rows[columns][::-1].to_csv(index=False, header=False, na_rep="NaN", date_format="%Y-%m-%dT%H:%M:%SZ")
        return 200, (head + body).encode("latin-1")

    def _table(self):
        samples = pd.concat(self.stations, names=[self.station_column, "time"]).reindex(columns=list(self.layout))
        own = {name: (samples[variable] / size).round(3) for variable, (name, _, size) in self.layout.items()}
        return pd.DataFrame(own).assign(QC_Flag=0).reset_index()


def _error(code, message):
    return code, f'Error {{\n    code={code};\n    message="{message}";\n}}\n'.encode()
