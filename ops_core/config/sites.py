"""A wind farm, and everything that its night needs from the configuration."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ops_core.config.email import Recipient
from ops_core.config.guidance import Guidance
from ops_core.config.methods import Filling, Forecasting
from ops_core.config.operations import CallRules, Operation
from ops_core.config.section import Latitude, Longitude, Name, Section, Zone
from ops_core.config.stations import Station
from ops_core.variables import WAVE_HEIGHT, WIND_SPEED

AddressOrRecipient = Annotated[
    Recipient, BeforeValidator(lambda given: {"address": given} if isinstance(given, str) else given)
]


class Site(Section):
    latitude: Latitude
    longitude: Longitude
    timezone: Zone
    name: str | None = Field(None, max_length=120)
    wind: Name | None = None
    waves: Name | None = None
    neighbours: tuple[Name, ...] = ()
    guidance: tuple[Name, ...] = ()
    operations: tuple[Name, ...] = ()
    recipients: tuple[AddressOrRecipient, ...] = ()
    wind_factor: float = Field(1, ge=0.3, le=3)  # from the station to the turbines
    wave_factor: float = Field(1, ge=0.3, le=3)
    wind_unit: Literal["m/s", "knots"] = "m/s"
    simulated: bool = False

    @property
    def measured_by(self) -> dict[str, str]:
        """The station behind each variable that the site forecasts."""
        roles = {WIND_SPEED: self.wind, WAVE_HEIGHT: self.waves}
        return {variable: station for variable, station in roles.items() if station}


@dataclass(frozen=True)
class SitePlan:
    """A site with the sections that it names."""

    id: str
    site: Site
    stations: Mapping[str, Station]
    guidance: Mapping[str, Guidance]
    operations: Mapping[str, Operation]
    forecasting: Forecasting
    filling: Filling
    calls: CallRules

    @property
    def name(self) -> str:
        return self.site.name or self.id

    @property
    def wind_height_m(self) -> float | None:
        return self.stations[self.site.wind].wind_height_m if self.site.wind else None
