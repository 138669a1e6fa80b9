"""The report, its charts, and the pages of backtests and studies."""
