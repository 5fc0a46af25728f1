"""Many files: planning outputs, running jobs, and delivering their results."""
