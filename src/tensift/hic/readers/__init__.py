"""One reader for each kind of contact file. `tensift.hic.read` brings them together."""
