"""The default fit: cell factors, their clusters, mean maps and a count model."""
