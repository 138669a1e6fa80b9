"""Jobs, their limits, and the rules for calling them."""

from pydantic import Field

from ops_core.config.section import Height, Section


class Operation(Section):
    name: str | None = None
    example: bool = False
    duration_hours: int = Field(ge=1, le=168)
    max_wave_height_m: float | None = Field(None, gt=0, le=15)
    max_wind_speed_ms: float | None = Field(None, gt=0, le=60)
    wind_height_m: Height | None = None
    go_probability: float = Field(0.8, ge=0.5, le=1)
    marginal_probability: float = Field(0.4, gt=0, le=1)


class CallRules(Section):
    max_measurement_age_hours: float = Field(6, gt=0)
    max_guidance_age_hours: float = Field(36, gt=0)
    expires_after_hours: int = Field(24, ge=1, le=72)
