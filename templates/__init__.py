"""Jinja2 templates. Each gets a finished view model and computes nothing."""
