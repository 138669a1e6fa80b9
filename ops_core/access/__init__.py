"""From scenarios and limits to windows and calls."""
