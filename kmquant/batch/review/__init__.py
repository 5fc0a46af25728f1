"""`--report`: a page on which to review a run, or a summary of it."""
