"""Learning parameters from data. Every learner adds up counts, and then updates."""
