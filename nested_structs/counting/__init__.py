"""Counts concepts, or Sanskrit's compounds, tags and lemmas: see docs/reference/counts.md."""
