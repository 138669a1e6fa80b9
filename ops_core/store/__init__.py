"""Everything kept on disk. The only package that speaks SQL."""
