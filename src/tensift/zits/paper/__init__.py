"""The published fit: a smooth low-rank locus embedding, with hard clusters."""
