"""What every reader of one kind of data ends in, and what the models start from."""
