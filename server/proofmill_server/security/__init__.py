"""TLS, tokens and secrets."""
