"""What the reader says where it would otherwise have to guess."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ops_core.errors import SourceError


class Unclear(Exception):
    """A cause, and the line of configuration that would settle it, if one would."""

    def __init__(self, cause: str, setting: str | None = None) -> None:
        self.cause, self.setting = cause, setting


class SettingNeeded(SourceError):
    """Files that need the same line share one message."""

    setting: str


@contextmanager
def reading(origin: str, section: str) -> Iterator[None]:
    """Name the file, and the section that the remedy belongs in."""
    try:
        yield
    except Unclear as doubt:
        if not doubt.setting:
            raise SourceError(f"{origin}: {doubt.cause}.") from None
        error = SettingNeeded(f"{origin}: {doubt.cause}. Add {doubt.setting} under [{section}].")
        error.setting = doubt.setting
        raise error from None


def quoted(texts: Iterable[object], most: int = 12) -> str:
    shown = [f'"{str(text).strip()[:60]}"' for text in texts]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
