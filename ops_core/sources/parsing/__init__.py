"""From the bytes of a table to its times and numbers, whoever wrote it."""
