"""Pull a folder of files: read what is new or changed, and say which earlier rows it supersedes."""

import glob
import hashlib
import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from ops_core.clock import DAY
from ops_core.config.guidance import VendorFiles
from ops_core.config.stations import BEGINNING, END, Station
from ops_core.errors import SourceError
from ops_core.sources.batch import Batch, Failure, Receipt, Span
from ops_core.sources.ndbc_format import HEADER, parse_ndbc
from ops_core.sources.parsing.unclear import SettingNeeded, Unclear, quoted, reading
from ops_core.sources.parsing.unpack import refuse_large, unpack
from ops_core.sources.table import read_table
from ops_core.sources.vendor_table import read_runs
from ops_core.variables import FORECAST_VARIABLES

Settings = TypeVar("Settings", Station, VendorFiles)

# The settings that bear on what is read. A change to any other leaves the files alone.
READING = {"source", "id", "columns", "units", "timezone", "day_first", "sheet", "trust_header", "format", "stamps"}
READING |= {"step_minutes", "bad_flags", "periods", "delay_hours", "wind_height_m", "upper_wind_height_m"}
EVERYTHING = ((BEGINNING, END),)
UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload")


def pull_station_files(name: str, station: Station, known: Mapping[str, Receipt]) -> Iterator[Batch | Failure]:
    return _Folder(station, f"stations.{name}", partial(_station_rows, name=name), known).pull()


def pull_vendor_files(name: str, settings: VendorFiles, known: Mapping[str, Receipt]) -> Iterator[Batch | Failure]:
    return _Folder(settings, f"guidance.{name}", partial(read_runs, name=name), known).pull()


def matching_files(pattern: Path) -> dict[str, Path]:
    """The files by their names below the pattern's fixed folder, so that moving the folder changes nothing."""
    parts = pattern.parts
    fixed = len(list(takewhile(lambda n: Path(*parts[:n]).is_dir(), range(1, len(parts) + 1))))
    folder, rest = Path(*parts[:fixed]), "/".join(parts[fixed:]) or "*"
    names = [rest] if (folder / rest).is_file() else glob.glob(rest, root_dir=folder, recursive=True)  # noqa: PTH207
    # Excel leaves ~$ beside an open workbook, and transfers have a suffix until they are done.
    names = [name for name in names if not Path(name).name.startswith("~$") and not name.endswith(UNFINISHED)]
    return {Path(name).as_posix(): folder / name for name in sorted(names) if (folder / name).is_file()}


def _station_rows(texts: list[str], origin: str, station: Station, name: str) -> pd.DataFrame:
    if any(map(str.strip, texts)) and (station.format == "ndbc" or HEADER.match(texts[0])):
        return parse_ndbc(texts[0], origin)
    return read_table(texts, origin, station, name)


@dataclass(frozen=True)
class _Version:
    digest: str
    settings: dict[str, Any]

    def __str__(self) -> str:
        return json.dumps([self.digest, self.settings], sort_keys=True)

    @staticmethod
    def of(receipt: Receipt | None) -> "_Version | None":
        """None for an origin that is new, or that a service stored."""
        return _Version(*json.loads(receipt.version)) if receipt and receipt.version.startswith('["') else None


@dataclass(frozen=True)
class _Folder(Generic[Settings]):
    settings: Settings
    section: str
    read: Callable[[list[str], str, Settings], pd.DataFrame]
    known: Mapping[str, Receipt]

    def pull(self) -> Iterator[Batch | Failure]:
        pattern = self.settings.path or Path()
        files = matching_files(pattern)
        if not files:
            yield Failure(str(pattern), f"{pattern}: no file matches. Check path under [{self.section}].")
        gone = self.known.keys() - files.keys()
        by_setting: dict[str, list[Failure]] = {}
        for origin, path in files.items():
            try:
                with reading(origin, self.section):
                    yield from self._pull_file(origin, path, gone)
            except SettingNeeded as error:
                by_setting.setdefault(error.setting, []).append(Failure(origin, str(error)))
            except SourceError as error:
                yield Failure(origin, str(error))
            except (OSError, EOFError, zlib.error) as error:
                yield Failure(origin, f"{origin}: it cannot be read ({error}). It may be half written.")
            except Exception as error:  # whatever one file holds, the others must still be read
                yield Failure(origin, f"{origin}: it could not be read as a table ({type(error).__name__}: {error}).")
        for first, *others in by_setting.values():
            likewise = f" The same goes for {quoted((one.origin for one in others), most=3)}." if others else ""
            yield Failure(first.origin, first.message + likewise)

    def _pull_file(self, origin: str, path: Path, gone: set[str]) -> Iterator[Batch]:
        status = path.stat()
        refuse_large(status.st_size)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        version = _Version(digest, self.settings.model_dump(mode="json", include=READING, exclude_defaults=True))
        receipt = self.known.get(origin)
        before = _Version.of(receipt)
        if version == before:
            return
        texts = unpack(path, self.settings.sheet)
        rows = self.read(texts, origin, self.settings)
        replaces: tuple[Span, ...] = ()
        if before and self._was_misread(origin, path, rows, before, version):
            # What was read the wrong way and has since left the folder cannot be read again, and must not stay.
            for other in sorted(gone):
                if (old := _Version.of(self.known[other])) and old.settings == before.settings:
                    yield Batch(other, str(_Version("", version.settings)), rows.iloc[:0], replaces=EVERYTHING)
            replaces = EVERYTHING
        elif before and receipt and receipt.span:
            if digest != before.digest:
                rows = rows[~_garbled(_times(rows), receipt.span[0])]
            if digest == before.digest or _times(rows).min() == receipt.span[0]:
                replaces = (receipt.span,)  # the same file, perhaps shortened; one that has rolled on keeps its history
        yield Batch(origin, str(version), rows, rank=status.st_mtime, replaces=replaces)

    def _was_misread(self, origin: str, path: Path, rows: pd.DataFrame, before: _Version, now: _Version) -> bool:
        """Whether the settings were corrected, rather than adapted to a file or a station that changed."""
        if before.settings == now.settings or before.settings.get("periods") != now.settings.get("periods"):
            return False
        try:
            settings = type(self.settings).model_validate({**before.settings, "path": path})
            earlier = self.read(unpack(path, settings.sheet), origin, settings)
        except (SourceError, Unclear, ValueError):
            return False
        compared = earlier.columns.intersection(["issued_at", "valid_at", *FORECAST_VARIABLES])
        return not earlier[compared].dropna(how="all").equals(rows.reindex(columns=compared).dropna(how="all"))


def _garbled(times: pd.DatetimeIndex, first: pd.Timestamp) -> np.ndarray:
    """A stamp or two from long before a file used to begin. Kept, they would withdraw a rolling file's history."""
    older = times < first
    return older & (older.sum() <= 2) & (times < times[~older].min() - DAY)


def _times(rows: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(rows.issued_at if "issued_at" in rows else rows.index)
