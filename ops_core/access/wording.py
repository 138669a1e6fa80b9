"""What the answers of `ask`, `outlook` and `backtest` share in how they name things and lay them out."""

import pandas as pd

from ops_core.config.operations import Operation
from ops_core.config.sites import SitePlan
from ops_core.errors import SeawindowError

BLANK = "–"


def named_operation(plan: SitePlan, name: str) -> Operation:
    if name not in plan.operations:
        choice = f"Choose one of: {', '.join(plan.operations)}." if plan.operations else "It has none."
        raise SeawindowError(f'Site {plan.id} has no operation "{name}". {choice}')
    return plan.operations[name]


def title(name: str, operation: Operation) -> str:
    return (operation.name or name) + (" (EXAMPLE LIMITS)" if operation.example else "")


def chance(probability: float) -> str:
    """Rounded down, so that 79.6% never reads as the 80% that a go needs. A count of scenarios is never certain."""
    percent = int(round(probability * 100, 6))
    return "<1%" if percent < 1 else f"{min(percent, 99)}%"


def plain_table(table: pd.DataFrame) -> str:
    """Columns of text, aligned left."""
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
