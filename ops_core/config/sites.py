"""A wind farm, and everything that its night needs from the configuration."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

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

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.measured_by:
            raise ValueError('it has nothing to forecast. Add wind = "STATION", waves = "STATION" or both')
        addresses = tuple(recipient.address.lower() for recipient in self.recipients)
        lists = {"neighbours": self.neighbours, "guidance": self.guidance, "operations": self.operations}
        for key, names in (lists | {"recipients": addresses}).items():
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f'{key} names "{twice[0]}" twice. Remove one')
        if len(own := set(self.measured_by.values())) == 1 and own <= set(self.neighbours):
            raise ValueError(f'neighbours names "{own.pop()}", which is the site\'s own station. Remove it')
        for recipient in self.recipients:
            if recipient.operations == ():
                raise ValueError(f"{recipient.address} has operations = []. Name some, or leave the key out for all")
            if others := [name for name in recipient.operations or () if name not in self.operations]:
                raise ValueError(
                    f'{recipient.address} is limited to "{others[0]}", which is not among the site\'s operations. '
                    "Add it there, or remove it"
                )
        return self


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
