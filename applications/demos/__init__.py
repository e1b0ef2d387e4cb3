"""`hmm demo`: running each domain's demo, and the report."""
