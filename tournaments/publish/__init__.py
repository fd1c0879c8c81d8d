"""Writing a run's pages and records to files."""
