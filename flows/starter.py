"""The configuration that `init` writes."""

import json
from importlib.resources import files
from pathlib import Path

from jinja2 import Template

from ops_core.errors import ConfigError
from ops_core.sources.known_stations import KNOWN_STATIONS
from ops_core.store.files import write_file


def known_station(given: str) -> str:
    if given.upper() not in KNOWN_STATIONS:
        raise ConfigError(
            f'"{given}" is not a buoy that init knows. Use one of {", ".join(KNOWN_STATIONS)}; or take the nearest '
            "of them, and change the id and position in the file."
        )
    return given.upper()


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise ConfigError(f"{path} exists, and was left as it is. Name another file with --config, or move it away.")


def from_template(template: str, **values: object) -> bytes:
    """A configuration that ends with the example operations."""
    head, operations = (
        files("templates").joinpath(one).read_text("utf-8") for one in (template, "example_operations.toml")
    )
    return f"{Template(head, trim_blocks=True).render(**values)}\n\n{operations}".encode()


def write_starter(path: Path, station: str | None, use: str | None, url: str | None) -> None:
    buoy = KNOWN_STATIONS[station] if station else None
    name = station.lower() if station else "mast"
    write_file(path, from_template("starter.toml.j2", id=station, name=name, buoy=buoy, use=use, url=json.dumps(url)))
