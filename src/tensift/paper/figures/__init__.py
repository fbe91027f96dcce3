"""The figures of the papers' experiments, each drawn from its table."""
