"""The kinds of emission. Each turns observations into likelihoods, and posteriors into counts."""
