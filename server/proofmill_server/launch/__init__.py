"""The entry points of child processes: a client's private service, a scheduler's worker, and a frontend."""
