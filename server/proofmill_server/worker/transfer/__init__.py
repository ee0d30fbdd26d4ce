"""The transfer port, at which clients with tickets write and read buffers over HTTP, past the scheduler."""
