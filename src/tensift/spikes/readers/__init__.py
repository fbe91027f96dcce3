"""One reader for each format of spikes. Each gives a `Source`."""
