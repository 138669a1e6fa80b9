"""The two papers' analyses, on any site's record."""
