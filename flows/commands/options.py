"""Options that several commands share."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_CONFIG = Path("seawindow.toml")


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text} is not a time. Write it as 2024-11-04T03:00:00Z.") from None
    if time.tzinfo is None:
        raise typer.BadParameter(f"{text} has no time zone. Add one, as in {time.isoformat()}Z for UTC.")
    return time


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text} is not a day. Write it as 2024-11-04.") from None


def time_option(name: str, help: str) -> Any:
    return typer.Option(name, parser=_time, metavar="TIME", help=help)


def day_option(name: str, help: str) -> Any:
    return typer.Option(name, parser=_day, metavar="DAY", help=help)


ConfigPath = Annotated[Path, typer.Option("--config", metavar="PATH", help="The configuration file.")]
SiteId = Annotated[str | None, typer.Option("--site", metavar="ID", help="Only this site.")]
