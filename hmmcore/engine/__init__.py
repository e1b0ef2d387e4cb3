"""Fast and exact inference. It is optional reading: `hmmcore.textbook` has the same recursions."""
