"""What a run needs around the analyses: its config, its folder, and when to redo a job."""
