"""Forecasts and calls, scored against what was then measured."""
