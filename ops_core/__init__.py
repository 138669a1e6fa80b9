"""The stages of a night, as functions from typed values to typed values."""
