"""Process-level plumbing: signals, resource limits, memory files, and what a service's processes tell each other."""
