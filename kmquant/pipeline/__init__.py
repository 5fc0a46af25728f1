"""One image, from bytes and settings to bytes and a report: a plan, candidates and a judge."""
