"""Jobs: operations that run on a worker without a connection, and whose outcomes are kept in the store."""
