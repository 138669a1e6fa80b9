"""Where weather-model runs come from."""

from typing import Annotated, Literal

from pydantic import Field

from ops_core.config.section import Height, LocalPath, Section, Url
from ops_core.config.stations import TableLayout


class OpenMeteo(Section):
    source: Literal["open-meteo"]
    use: Literal["non-commercial", "key", "self-hosted"] | None = None
    url: Url | None = None
    wind_models: tuple[str, ...] = ("ecmwf_ifs025",)
    wave_models: tuple[str, ...] = ("ecmwf_wam025",)
    deadline_seconds: float = Field(60, gt=0)


class VendorFiles(TableLayout):
    source: Literal["files"]
    path: LocalPath
    delay_hours: float = Field(0, ge=0, le=72)
    wind_height_m: Height = 10
    upper_wind_height_m: Height = 100


Guidance = Annotated[OpenMeteo | VendorFiles, Field(discriminator="source")]
