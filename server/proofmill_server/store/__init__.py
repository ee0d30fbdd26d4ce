"""Where artifacts last."""

from proofmill_server.store.directory import DirectoryStore, Draft
from proofmill_server.store.manifest import Manifest

__all__ = ["DirectoryStore", "Draft", "Manifest"]
