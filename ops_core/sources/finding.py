"""What `check` learns by trying a source or a server."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    ok: bool
    message: str
