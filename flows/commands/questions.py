"""Commands that only read the store. They start no flow."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import typer

from flows.commands.options import DEFAULT_CONFIG, ConfigPath, SiteId, day_option, time_option

app = typer.Typer()
_TABLES = "hourly, forecasts, windows, calls, issues, deliveries, decisions, scores, samples, runs, failures or wombat."


@app.command()
def status(config: ConfigPath = DEFAULT_CONFIG, site: SiteId = None) -> None:
    """Health at a glance: the last report, its mail, the data's age, failures and the model."""
    from flows import status
    from flows.workspace import Workspace

    for heading, lines in status.status(Workspace.open(config, site)).items():
        typer.secho(heading, bold=True)
        for topic, text, is_well in lines:
            typer.secho(f"{' ' if is_well else '!'} {topic:12} {text}", fg=None if is_well else "yellow")


@app.command()
def ask(
    operation: Annotated[
        str | None, typer.Argument(help="A configured operation, which the options may change.")
    ] = None,
    hours: Annotated[int | None, typer.Option(help="How long the job takes.")] = None,
    max_wave_height: Annotated[float | None, typer.Option(metavar="M", help="Significant wave height.")] = None,
    max_wind_speed: Annotated[float | None, typer.Option(metavar="M/S", help="10-minute mean wind.")] = None,
    max_gust: Annotated[float | None, typer.Option(metavar="M/S", help="Gust.")] = None,
    wind_height: Annotated[float | None, typer.Option(metavar="M", help="Where the wind limits apply.")] = None,
    min_visibility: Annotated[float | None, typer.Option(metavar="M", help="Visibility.")] = None,
    daylight_only: Annotated[bool | None, typer.Option("--daylight-only/--day-or-night")] = None,
    as_of: Annotated[datetime | None, time_option("--as-of", "Answer from a replay, as at this time.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    site: SiteId = None,
) -> None:
    """The best starts for a one-off job, from the latest forecast."""
    from flows import answers
    from flows.workspace import Workspace

    answer = answers.ask(
        Workspace.open(config, site),
        operation,
        as_of,
        duration_hours=hours,
        max_wave_height_m=max_wave_height,
        max_wind_speed_ms=max_wind_speed,
        max_gust_ms=max_gust,
        wind_height_m=wind_height,
        min_visibility_m=min_visibility,
        daylight_only=daylight_only,
    )
    typer.echo(answer)


@app.command()
def outlook(
    jobs: Annotated[int | None, typer.Option(help="Also say when a campaign of so many jobs would finish.")] = None,
    first_day: Annotated[date | None, day_option("--from", "The campaign's first day. By default, today.")] = None,
    operation: Annotated[str | None, typer.Option(help="The campaign's operation. By default, each.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write a page and a table here.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    site: SiteId = None,
) -> None:
    """Accessibility and waiting time by month, from the long record."""
    from flows import answers
    from flows.workspace import Workspace

    typer.echo(answers.outlook(Workspace.open(config, site), out, jobs, first_day, operation))


@app.command()
def export(
    table: Annotated[str, typer.Argument(help=_TABLES)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Its name ends in .csv or .parquet.")],
    first_day: Annotated[date | None, day_option("--from", "For wombat: the first day.")] = None,
    last_day: Annotated[date | None, day_option("--to", "For wombat: the last day.")] = None,
    wind_height: Annotated[float | None, typer.Option(metavar="M", help="For wombat: the wind's height.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    site: SiteId = None,
) -> None:
    """Write a table as CSV or Parquet, or a gap-free stretch as a weather file for WOMBAT."""
    from flows import answers
    from flows.workspace import Workspace

    workspace = Workspace.open(config, site)
    if table == "wombat":
        typer.echo(answers.export_wombat(workspace, out, first_day, last_day, wind_height))
    elif first_day or last_day or wind_height:
        raise typer.BadParameter("--from, --to and --wind-height are for wombat. Other tables are written whole.")
    else:
        typer.echo(answers.export(workspace, table, out, site))
