"""Process-level plumbing: signals, resource limits, system calls, and what a service's processes tell each other."""
