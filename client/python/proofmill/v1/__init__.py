"""The messages and stubs that `make stubs` generates from proto/."""
