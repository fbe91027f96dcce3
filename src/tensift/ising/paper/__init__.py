"""The published fit, a node-wise lasso, and its theory."""
