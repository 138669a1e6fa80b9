"""Failures that a user can act on. The command line prints their message, without a traceback."""


class SeawindowError(Exception):
    """The message says what was found, why it matters and how to fix it."""


class ConfigError(SeawindowError):
    """The configuration cannot be used."""


class SourceError(SeawindowError):
    """A service or a file could not be read."""


class StoreError(SeawindowError):
    """What is on disk could not be opened or written."""


class DeliveryError(SeawindowError):
    """A message could not be handed over."""
