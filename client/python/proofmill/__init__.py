"""Proofmill."""
