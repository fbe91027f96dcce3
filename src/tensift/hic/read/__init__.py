"""Readers of users' files of contacts, and of their tables of cells and regions."""
