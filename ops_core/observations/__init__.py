"""From raw samples to quality-controlled hourly values."""
