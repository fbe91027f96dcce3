"""Directed connections between units, from spike times finer than 2 ms."""
