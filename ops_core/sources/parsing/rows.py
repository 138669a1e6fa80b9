"""Which rows are meant, where a table holds several stations or repeats a time."""

import pandas as pd

from ops_core.config.stations import TableLayout
from ops_core.sources.parsing.grid import Grid
from ops_core.sources.parsing.names import choose
from ops_core.sources.parsing.unclear import Unclear, quoted


def rows_of_station(grid: Grid, layout: TableLayout) -> pd.Index:
    position = choose(grid.names, layout.columns, ["station"]).get("station")
    if position is None:
        return grid.cells.index
    column = grid.cells[position]
    spelt = {cell: str(cell).strip().removesuffix(".0") for cell in column.dropna().unique()}
    if layout.id is not None and (same := [cell for cell in spelt if spelt[cell].lower() == layout.id.lower()]):
        return column.index[column.isin(same)]
    # A footer or a repeated header may leave a word in this column too.
    firsts = grid.cells.groupby(position).head(3)
    figures = firsts.drop(columns=position).astype(str).apply(lambda cells: cells.str.match(r"\W*\d"))
    with_data = firsts.loc[figures.sum(axis=1) > 1, position]
    present = list({spelt[cell].lower(): spelt[cell] for cell in with_data}.values())
    if len(present) > 1 or (present and layout.id is not None):
        cause = "it holds several stations" if layout.id is None else f'it has no rows for "{layout.id}"'
        raise Unclear(f'{cause}: column "{grid.names[position]}" has {quoted(present)}', f'id = "{present[0]}"')
    return grid.cells.index


def one_row_each(rows: pd.DataFrame, keys: list[str], setting: str) -> pd.DataFrame:
    """Sorted and unique by `keys`. A later row corrects an earlier one, but many that disagree are different series."""
    keyed = rows.set_index(keys)
    if keyed.index.is_unique:
        return keyed.sort_index()
    distinct = rows.drop_duplicates()
    merged = distinct.groupby(keys).last()
    if len(merged) < len(distinct):
        disputed = (distinct.groupby(keys).nunique() > 1).any(axis=1)
        if disputed.sum() > max(2, len(merged) / 2) or len(distinct) > 5 * len(merged):
            first = rows.loc[distinct.index[distinct.duplicated(keys)][0], keys[-1]]
            raise Unclear(
                f"{disputed.sum()} times, such as {first:%Y-%m-%d %H:%M} UTC, have several different readings. "
                "It may hold several places, or the time of day in a column of its own",
                setting,
            )
    return merged
