"""The attribution that the data's licences ask for."""

from dataclasses import dataclass

from ops_core.reporting.bulletin import Bulletin

CC_BY = "https://creativecommons.org/licenses/by/4.0/"


@dataclass(frozen=True)
class Credit:
    text: str
    url: str
    remark: str
    licence_url: str | None = None


_OPEN_METEO = Credit(
    "Weather data by Open-Meteo.com",
    "https://open-meteo.com/",
    "from national weather services including DWD; corrected and blended here",
    CC_BY,
)
_MARINE_INSTITUTE = Credit(
    "Buoy data from the Marine Institute, Ireland", "https://www.marine.ie/", "checked and averaged here", CC_BY
)
_NDBC = Credit(
    "Buoy data from NOAA’s National Data Buoy Center", "https://www.ndbc.noaa.gov/", "checked and averaged here"
)


def credits_owed(bulletin: Bulletin) -> list[Credit]:
    stations = bulletin.plan.stations.values()
    owed = {
        _OPEN_METEO: any(run.credit == "open-meteo" for run in bulletin.forecast.runs),
        _MARINE_INSTITUTE: any(one.source == "erddap" and one.dataset == "IWBNetwork" for one in stations),
        _NDBC: any(one.source == "ndbc" for one in stations),
    }
    return [credit for credit, is_owed in owed.items() if is_owed]
