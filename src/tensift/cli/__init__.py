"""The `tensift` command: it writes a config and starts the workflow."""
