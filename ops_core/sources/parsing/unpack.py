"""From a file on disk to text, within the limits on size."""

import gzip
import io
import re
import zipfile
from pathlib import Path

import pandas as pd
import webencodings
from python_calamine import CalamineError

from ops_core.sources.parsing.unclear import Unclear, quoted

MAX_MEGABYTES = 500
MAX_SHEET_CELLS = 30_000_000
_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def refuse_large(size: int, state: str = "") -> None:
    if size > MAX_MEGABYTES * 1_000_000:
        raise Unclear(f"it is over the limit of {MAX_MEGABYTES} MB{state}. Split it, by year for instance")


def unpack(path: Path, sheet: str | None) -> list[str]:
    """The text of a file, or of each sheet of a workbook."""
    content = path.read_bytes()
    if content.startswith(_GZIP):
        # Seeking measures the content without holding it.
        refuse_large(gzip.GzipFile(fileobj=io.BytesIO(content)).seek(MAX_MEGABYTES * 1_000_000 + 1), " when unpacked")
        content = gzip.decompress(content)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return _sheets(content, sheet)
    return [webencodings.decode(content, "utf-8")[0]]


def _sheets(content: bytes, wanted: str | None) -> list[str]:
    try:
        if content.startswith(_ZIP):
            _refuse_large_workbook(zipfile.ZipFile(io.BytesIO(content)))
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
            if wanted is not None and wanted not in book.sheet_names:
                raise Unclear(f'it has no sheet "{wanted}", only {quoted(book.sheet_names)}', 'the right sheet = "..."')
            sheets = pd.read_excel(book, [wanted] if wanted else None, header=None, dtype=object).values()
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Unclear(
            f"it cannot be opened as a workbook ({error}). It may be half written, or a zip archive"
        ) from None
    return [sheet.to_csv(sep="\t", header=False, index=False) for sheet in sheets if not sheet.empty]


def _refuse_large_workbook(archive: zipfile.ZipFile) -> None:
    refuse_large(sum(part.file_size for part in archive.infolist()), " when unpacked")
    for name in archive.namelist():
        with archive.open(name) as part:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
        if corner:
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
            if columns * int(corner[2]) > MAX_SHEET_CELLS:
                raise Unclear(
                    f"a sheet reaches cell {(corner[1] + corner[2]).decode()}, over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV"
                )
