"""What speech and handwriting share: the sequence classifier, its codebook, and honest scores."""
