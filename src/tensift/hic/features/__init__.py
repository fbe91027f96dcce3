"""Features of single cells: compartment and gene scores, and the names that they give clusters."""
