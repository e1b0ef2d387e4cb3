"""The applications: each turns a domain's files into symbols and models them on `hmmcore`."""
