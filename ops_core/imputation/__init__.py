"""Filling the gaps in a site's hourly record."""
