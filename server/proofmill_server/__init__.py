"""The Proofmill service: workers, the artifact store and the command line."""
