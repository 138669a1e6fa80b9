"""Weather-model runs, and what they said at a given time."""
