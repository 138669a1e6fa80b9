"""The mail server, and who gets which report."""

from typing import Literal

from pydantic import Field

from ops_core.config.section import Name, Section


class Email(Section):
    host: str
    port: int = Field(587, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    sender: str
    username: str | None = None


class Recipient(Section):
    address: str
    operations: tuple[Name, ...] | None = None  # None: all of the site's
