"""CSV that is safe to open in a spreadsheet."""

import pandas as pd

# A spreadsheet evaluates a cell that starts with one of these, unless an apostrophe comes first (OWASP, CSV injection).
_FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


def _as_text(values: pd.Series) -> pd.Series:
    return values.astype("str").str.replace(_FORMULA_START, "'", regex=True)


def _as_iso(times: pd.Series) -> pd.Series:
    """Each distinct time is formatted once, since long tables repeat them."""
    codes, distinct = pd.factorize(times)
    formatted = [time.isoformat().replace("+00:00", "Z") for time in distinct]
    return pd.Series(pd.Categorical.from_codes(codes, formatted), index=times.index)


def _cells(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return _as_iso(column)
    return column if pd.api.types.is_numeric_dtype(column.infer_objects()) else _as_text(column)


def to_csv(frame: pd.DataFrame) -> str:
    """The columns, without the index. Times are ISO 8601 in their own zone, and text cannot become a formula."""
    cells = pd.DataFrame({place: _cells(column) for place, (_, column) in enumerate(frame.items())})
    return cells.to_csv(index=False, header=list(_as_text(frame.columns.to_series())), lineterminator="\n")
