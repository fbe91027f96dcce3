"""Pooled maps of groups of cells, their compartments and insulation, and where they differ."""
