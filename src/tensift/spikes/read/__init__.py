"""Readers of users' files of spikes, units and trials."""
