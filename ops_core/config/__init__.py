"""The configuration file, validated at load."""
