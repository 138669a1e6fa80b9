"""CSV that is safe to open in a spreadsheet."""

import numpy as np
import pandas as pd

# A spreadsheet evaluates a cell that starts with one of these, unless an apostrophe comes first (OWASP, CSV injection).
_FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


def _as_text(values: pd.Series) -> pd.Series:
    return values.astype("str").str.replace(_FORMULA_START, "'", regex=True)


def _cells(column: pd.Series) -> pd.Series:
    """Each distinct time or text is formatted once, since long tables repeat them."""
    if pd.api.types.is_numeric_dtype(column.infer_objects()):
        return column
    codes, distinct = pd.factorize(column)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        formatted = [time.isoformat().replace("+00:00", "Z") for time in distinct]
    else:
        formatted = list(_as_text(pd.Series(distinct)))
    return pd.Series(np.array([*formatted, ""], object)[codes], column.index, object)  # a missing value's code is -1


def to_csv(frame: pd.DataFrame) -> str:
    """The columns, without the index. Times are ISO 8601 in their own zone, and text cannot become a formula."""
    cells = pd.DataFrame({place: _cells(column) for place, (_, column) in enumerate(frame.items())})
    return cells.to_csv(index=False, header=list(_as_text(frame.columns.to_series())), lineterminator="\n")
