"""Find the table in a text: its separator, its header and its rows."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from ops_core.config.units import conversion
from ops_core.sources.parsing.dates import DATE
from ops_core.sources.parsing.names import FLAG, PLAIN, called, candidates, stem
from ops_core.sources.parsing.unclear import Unclear, quoted
from ops_core.variables import FORECAST_VARIABLES, UNITS

MAX_PREAMBLE_LINES = 2000
MAX_LINE_LENGTH = 100_000
DELIMITERS = ("\t", ";", ",", "|")
ALIGNED, SPACED = "  ", " "
TIME_ROLES = ("time", "date", "year", "issued_at", "valid_at")
_LINE = re.compile(r"[^\r\n]+")
_WRAPPED = re.compile(r'[\r\n]+[^"\r\n\t,;]+"')
_STAMP = re.compile(rf"""["'= ]*(\d|{DATE.pattern})""", re.IGNORECASE)


class NoTable(Unclear):
    """Nothing in the text looks like a header. In a workbook, such a sheet is passed over."""


@dataclass(frozen=True)
class Grid:
    preamble: str
    names: list[str]
    labels: list[list[str]]  # the rows next to the names, which may give units
    cells: pd.DataFrame  # by position; only the columns that may be wanted
    complete: bool  # it names both a time and a variable

    def labels_of(self, position: int) -> list[str]:
        return [row[position] for row in self.labels if position < len(row) and row[position]]


@dataclass(frozen=True)
class _Header:
    number: int
    separator: str
    names: list[str]
    times: list[int]
    variables: list[int]

    @property
    def merit(self) -> tuple[bool, bool, bool]:
        return bool(self.times and self.variables), self.separator in DELIMITERS, bool(self.variables)

    def heads(self, line: str) -> bool:
        cells = _split(line, self.separator)
        return any(_STAMP.match(cells[at]) for at in self.times or range(len(cells)) if at < len(cells))


def read_grids(texts: Sequence[str], configured: Collection[tuple[str, str]]) -> list[Grid]:
    """The tables of a file, without a workbook's sheets of notes. `configured` holds roles and their given names."""
    grids, doubts = [], []
    for text in texts:
        try:
            grids += [_read_grid(text, configured)] if re.search(r"[^\s\0]", text) else []
        except NoTable as doubt:
            doubts.append(doubt)
    if doubts and not grids:
        raise doubts[0]
    return [grid for grid in grids if grid.complete] or grids


def _read_grid(text: str, configured: Collection[tuple[str, str]]) -> Grid:
    if "\0" in text[:1000].rstrip("\0"):
        raise Unclear("this is not a text file or a workbook. Save it as CSV or .xlsx, or narrow the path")
    lines = list(islice(_lines(text), MAX_PREAMBLE_LINES))
    header = _find_header([line for _, line in lines], configured)
    below = range(header.number + 1, len(lines))
    first = next((number for number in below if header.heads(lines[number][1])), len(lines))
    between = [line for _, line in lines[header.number + 1 : first]]
    if sum(len(re.findall(r"\d+", line)) > 2 for line in between) > 3:
        raise NoTable(f"no row under the header starts with a date, as in {quoted(between[-1:])}")
    labels = [_split(line, header.separator) for line in between[:5]]
    above = _split(lines[header.number - 1][1], header.separator) if header.number else []
    grid = Grid(
        preamble="\n".join(line for _, line in lines[: header.number]),
        names=header.names,
        labels=[*labels, above] if len(above) == len(header.names) else labels,
        cells=_cells(text[lines[first][0] :] if first < len(lines) else "", header, _wanted(header.names, configured)),
        complete=bool(header.times and header.variables),
    )
    _refuse_second_layout(grid, header)
    return grid


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, and where it starts. A heading wrapped inside its quotes is one line."""
    found = _LINE.finditer(text)
    for match in found:
        start, line = match.start(), match[0]
        while line.count('"') % 2 and _WRAPPED.match(text, match.end()) and len(line) < MAX_LINE_LENGTH:
            match = next(found)
            line += " " + match[0]
        if len(line) > MAX_LINE_LENGTH:
            raise Unclear(f"a line is over {MAX_LINE_LENGTH:,} characters long, so this is not a table")
        if line.strip(' \t,;|"'):
            yield start, line


def _split(line: str, separator: str) -> list[str]:
    if separator == ALIGNED:
        return re.split(r"\s{2,}", line.strip().lstrip("# "))
    if separator == SPACED:
        line = line.strip().lstrip("# ")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _find_header(lines: list[str], configured: Collection[tuple[str, str]]) -> _Header:
    """The last line before the data that names a time and a variable, or failing that the nearest thing."""
    best = None
    for number, line in enumerate(lines):
        if best and best.variables and best.heads(line):
            if best.times:
                break
            continue
        if re.search("[A-Za-z]{2}", line) and not _STAMP.match(line):
            for header in _readings(number, line, configured):
                if (
                    best is None
                    or header.merit > best.merit
                    or (header.merit == best.merit and _supersedes(header, best))
                ):
                    best = header
    if best is None:
        raise NoTable(
            f"no line names a time, a wind speed or a wave height; it starts {quoted(lines[:1])}",
            'the names in its header as columns = { time = "...", wave_height = "..." }',
        )
    return best


def _supersedes(header: _Header, best: _Header) -> bool:
    known, known_before = (len(each.times) + len(each.variables) for each in (header, best))
    if header.number == best.number:
        return known > known_before
    return all(header.merit[::2]) or (known, len(header.names)) > (known_before, len(best.names))


def _readings(number: int, line: str, configured: Collection[tuple[str, str]]) -> Iterator[_Header]:
    for separator in (*DELIMITERS, ALIGNED, SPACED):
        if separator in line and len(names := _split(line, separator)) > 1:
            times, variables = (_positions(names, configured, roles) for roles in (TIME_ROLES, UNITS))
            if variables and not times and not names[0]:  # a data frame saved with an unnamed index
                names, times = ["time", *names[1:]], [0]
            if times or variables:
                yield _Header(number, separator, names, times, variables)


def _positions(names: list[str], configured: Collection[tuple[str, str]], roles: Collection[str]) -> list[int]:
    plain = {position for role in roles for position in candidates(names, role)}
    return sorted(plain | {position for role, name in configured if role in roles for position in called(names, name)})


def _wanted(names: list[str], configured: Collection[tuple[str, str]]) -> list[int]:
    flags = {position for position, name in enumerate(names) if re.search(f"{FLAG}$", stem(name))}
    return sorted(flags.union(_positions(names, configured, [*PLAIN, "wind_flag", "wave_flag"])))


def _cells(body: str, header: _Header, wanted: list[int]) -> pd.DataFrame:
    separator, width = header.separator, len(header.names)
    body = _without_cut_end(body.rstrip("\0\x1a"), separator, width)
    if separator in (SPACED, ALIGNED):
        body, separator = _tabbed(body, separator, width), "\t"
    try:
        # One column more than the header has shows which rows overflow it.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                io.BytesIO(separator.join(map(str, range(width + 1))).encode() + b"\n" + body.encode()),
                sep=separator,
                usecols=sorted({*wanted, width}),
                dtype={str(position): str for position in (*header.times, *candidates(header.names, "station"))},
                skipinitialspace=separator != "\t",
                index_col=False,
            ).rename(columns=int)
    except pd.errors.ParserError as error:
        raise Unclear(
            f"its rows cannot be told apart ({str(error).strip()}). Look for a stray quotation mark"
        ) from None
    if cells[width].isna().all():
        return cells
    overflowing = cells[width].dropna().astype(str).str.strip().loc[lambda extra: extra != ""].index
    if len(overflowing) > max(1, len(cells) / 20):
        raise Unclear(
            f"{len(overflowing)} rows have more cells than the {width} that the header names. "
            "Name every column; decimal commas need another separator, or quotes"
        )
    return cells.drop(index=overflowing)


def _tabbed(body: str, separator: str, width: int) -> str:
    """Spaces cannot mark an empty cell, so the values of a short row belong to no known column."""
    cell = re.compile(r'"[^"]*"|\S+' if separator == SPACED else r"\S+(?: \S+)*")
    if len(cell.findall(body[:MAX_LINE_LENGTH].partition("\n")[0])) > width:
        body = re.sub(r"(?<=\d) (?=\d\d?:\d\d)", "T", body)
    rows = [cell.findall(line) for line in body.splitlines() if _STAMP.search(line)]
    whole = ["\t".join(row) for row in rows if len(row) >= width]
    if len(rows) - len(whole) > max(2, len(rows) / 20) or (rows and not whole):
        raise Unclear("its columns are set apart by spaces, and many rows are short. Use commas or tabs")
    return "\n".join(whole)


def _without_cut_end(body: str, separator: str, width: int) -> str:
    """Drop a last line that its writer has not finished: 12.5 cut short would read as a calm 1."""
    if not body or body[-1] in "\r\n":
        return body
    *earlier, last = re.split(r"[\r\n]+", body[-MAX_LINE_LENGTH:])
    cells, before = _split(last, separator), [_split(line, separator) for line in earlier[-20:]]
    decimals = [bool(re.search(r"[.,]\d+$", row[-1])) for row in before if row and row[-1]]
    lost_cells = len(cells) < min(width, max(map(len, before), default=width))
    lost_decimals = bool(cells and re.fullmatch(r"-?\d+[.,]?", cells[-1])) and sum(decimals) > 0.7 * len(decimals)
    return body[: -len(last)] if lost_cells or lost_decimals or last.count('"') % 2 else body


def _refuse_second_layout(grid: Grid, header: _Header) -> None:
    """Files joined end to end may repeat their header, but not change its order or its units."""
    for position in grid.cells[header.variables].select_dtypes(exclude="number"):
        name, own = grid.names[position], {grid.names[position], *grid.labels_of(position)}
        variables = [variable for variable in UNITS if candidates([name], variable)] or FORECAST_VARIABLES
        for word in {str(cell).strip() for cell in grid.cells[position].dropna().unique()} - own:
            if len(word) > 1 and word[0].isalpha() and word != "MM":
                is_unit = any(conversion(word, variable) for variable in variables)
                if is_unit or word in grid.names or any(candidates([word], variable) for variable in UNITS):
                    raise Unclear(f'a second header, with "{word}", stands in column "{name}". Split the file there')
