"""Caption writers: the frames that state a value, right or wrong, in the same words."""
