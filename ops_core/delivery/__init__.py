"""Getting a report, a notice or a heartbeat to where it is awaited."""
