"""Models made of parts: patterns say how the parts follow each other, and `join` builds the HMM."""
