"""`hmm play`: a local page with a panel for each domain. It calls their public names only."""
