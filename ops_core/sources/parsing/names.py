"""What a column's name says: which quantity, in what unit, at what height."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

from ops_core.config.units import conversion
from ops_core.sources.parsing.unclear import Unclear, quoted
from ops_core.variables import FORECAST_VARIABLES, UNITS, WIND_SPEED

_TIME = r"(obs|observation|sample|measurement|record|epoch|unix|iso)?(date)?(and)?time(stamp)?\d?|epoch|(datum)?zeit"
_SENSOR = r"\d*[abcehnsw]?"  # one of several: a number, a letter or a boom's bearing

# Patterns for a name's stem. Where a role has several, the first that matches wins.
PLAIN = {
    "time": (_TIME,),
    "date": ("date|datum",),
    "year": ("year|yr|yyyy|yy",),
    "month": ("month|mon|mo",),
    "day": ("day|dy|dd",),
    "hour": ("hour|hr|hh|hhmm",),
    "minute": ("minute|min|mn",),
    "issued_at": (
        "issued?(time|date|datetime)?|(model)?run(time)?|init(ial|iali[sz]ation)?(time)?|.*ref(erence)?time",
    ),
    "valid_at": (f"valid(time|date|datetime|for)?|forecasttime|{_TIME}", "date"),
    "station": ("(station|buoy|platform|stn)(id|code|number|no)?", "(station|buoy|site)name", "site(id)?"),
    "latitude": ("(gps)?lat(itude)?",),
    "longitude": ("(gps)?(lon|long|lng|longitude)",),
    "wind_speed": (
        f"(mean|horizontal)?(wind(speed|spd|velocity)|wspd|ws|u10|spd|(ch\\d+)?anem)(mean)?{_SENSOR}",
        f"(mean)?wind(mean)?{_SENSOR}",
    ),
    "upper_wind_speed": ("upperwindspeed",),
    "wind_gust": ("(wind)?gusts?(speed)?|gst|windspeedgust",),
    "wind_direction": ("(mean)?wind(from)?dir(ection)?|wdir|wd",),
    "wave_height": (
        f"(seasurface|total)?((sig|significant)?wave(significant)?(height|ht)(hs|hm0)?|significantheight|hs|v?hm0|hsig|swh|wvht){_SENSOR}",
    ),
    "peak_period": ("(wave)?(peak|dominant)(wave)?period|tp|tpeak|dpd|vtpk",),
    "mean_period": ("(wave)?(mean)?(wave)?period|apd", "tz|v?tm02|(zero)?(up)?cross(ing)?period", "tm|tm01"),
    "wave_direction": ("(mean)?wave(from)?dir(ection)?|mwd|vmdr", "meandir(ection)?", "peak(wave)?dir(ection)?|dirp"),
    "pressure": ("(air|atmospheric|barometric|sealevel)?pressure|pres|baro|m?slp?|bp",),
    "air_temperature": ("airtemp(erature)?|atmp|airtc?",),
    "sea_temperature": ("(sea|water|(sea)?surface)temp(erature)?|sst|wtmp",),
    "visibility": ("vis(ibility)?",),
}
FLAG = r"(qc|qa|quality|flag|qartod)(flag|code|control|agg)?"
NEVER_GUESSED = ("time", "date", "issued_at", "valid_at", *FORECAST_VARIABLES)

_BRACKETS = re.compile(r"[(\[{]([^)\]}]*)[)\]}]")
_HEIGHT = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)[ _]?m(?![a-z/])|(?<=[a-z]{2})(\d+)m(?![a-z/])")
_NOT_A_MEAN = re.compile(r"\b(max|maximum|min|minimum|std|sd|stdev|flag|qc)\b")
_SOURCE = re.compile(r"^(?!wind|wave|max|min|sig)[a-z]+\d*\.(?=\w{2})")  # as in NYE05.wave_height
_AVERAGING = re.compile(r"\b\d+[- ]?(hour|min|minute)\b")
_FILLER = re.compile(r"avg|average|at|in|of|per|utc|gmt|z|local|\d+")


def _spaced(name: str) -> str:
    """Lower case, with a space where a capital began a word."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])(?!Pa\b|Hg\b)", " ", normalize("NFKC", name)).lower()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s_,;:()\[\]{}]+", _HEIGHT.sub(" ", _spaced(text)))


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """The name without its unit, height, averaging time, source prefix and punctuation."""
    text = _BRACKETS.sub(lambda inside: " ".join(["", *_NOT_A_MEAN.findall(inside[1]), ""]), _spaced(name))
    text = _AVERAGING.sub(" ", _SOURCE.sub(" ", text.replace("_", " ")))
    first, *rest = _words(text) or [""]
    kept = [word for word in rest if not _FILLER.fullmatch(word) and not any(conversion(word, each) for each in UNITS)]
    return re.sub("[^a-z0-9]", "", "".join(kept if _FILLER.fullmatch(first) else [first, *kept]))


def height_in(name: str) -> float | None:
    found = _HEIGHT.search(_spaced(name))
    return float(found[1] or found[2]) if found else None


def unit_in(name: str, variable: str) -> str | None:
    """A unit of the variable in brackets, or else among the words after the first."""
    for words in (*(_words(inside) for inside in reversed(_BRACKETS.findall(name))), _words(name)[1:]):
        phrases = (" ".join(words[start : start + n]) for n in (3, 2, 1) for start in range(len(words) - n + 1))
        if unit := next((phrase for phrase in phrases if conversion(phrase, variable)), None):
            return unit
    return None


def candidates(names: Sequence[str], role: str) -> list[int]:
    """The positions of the columns that are plainly named for a role."""
    ranks = [_plain_roles(name).get(role) for name in names]
    if role == WIND_SPEED and "v10" in map(stem, names):  # U10 is then the eastward component, and not the speed
        ranks = [None if stem(name) == "u10" else rank for name, rank in zip(names, ranks, strict=True)]
    best = min((rank for rank in ranks if rank is not None), default=-1)
    return [position for position, rank in enumerate(ranks) if rank == best]


@lru_cache(maxsize=4096)
def _plain_roles(name: str) -> dict[str, int]:
    """Each role that the name suits, and by which of its patterns."""
    return {
        role: rank
        for role, patterns in PLAIN.items()
        for rank, pattern in reversed(list(enumerate(patterns)))
        if re.fullmatch(pattern, stem(name))
    }


def called(names: Sequence[str], wanted: str) -> list[int]:
    """The columns of a configured name: exactly, or else but for case, punctuation and what stands in brackets."""
    for plain in (str.strip, _letters, lambda name: _letters(_BRACKETS.sub("", name))):
        if plain(wanted) and (found := [at for at, name in enumerate(names) if plain(name) == plain(wanted)]):
            return found
    return []


def _letters(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def choose(names: Sequence[str], configured: Mapping[str, str], roles: Iterable[str]) -> dict[str, int]:
    """The column of each role that has one. A minor role with several candidates goes unread."""
    taken = {position for wanted in configured.values() for position in called(names, wanted)}
    chosen = {}
    for role in roles:
        wanted = configured.get(role)
        found = (
            called(names, wanted) if wanted is not None else [at for at in candidates(names, role) if at not in taken]
        )
        if wanted and not found:
            raise Unclear(
                f'no column is called "{wanted}"; there are {quoted(names, 30)}',
                f'the right name as columns = {{ {role} = "..." }}',
            )
        if len(found) == 1:
            chosen[role] = found[0]
        elif found and (wanted or role in NEVER_GUESSED):
            rivals = [names[position] for position in found]
            if len(set(rivals)) == 1:
                raise Unclear(f'{len(rivals)} columns are called "{rivals[0]}". Rename all but one')
            raise Unclear(f"any of {quoted(rivals)} could be {role}", f'columns = {{ {role} = "{rivals[0]}" }}')
    return chosen


def flag_column(names: Sequence[str], measured: int) -> int | None:
    """The publisher's flag for one column, or else for the whole row."""
    for pattern in (re.escape(stem(names[measured])) + FLAG, FLAG):
        if found := [position for position, name in enumerate(names) if re.fullmatch(pattern, stem(name))]:
            return found[0]
    return None
