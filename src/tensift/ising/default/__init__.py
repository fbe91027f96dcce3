"""The default fit: fields and all orders together, with every hyperedge tested."""
