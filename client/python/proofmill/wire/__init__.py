"""What the client and the server must agree on beyond the messages. Not part of the client's API."""
