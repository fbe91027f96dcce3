"""Tensor Ising models: arrays in, arrays out."""
