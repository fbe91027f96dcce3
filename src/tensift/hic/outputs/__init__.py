"""What a run writes of a fitted model: tables, maps, figures and their summary."""
