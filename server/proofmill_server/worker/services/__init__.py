"""One thin servicer for each service in proto/."""
