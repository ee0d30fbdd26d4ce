"""Where artifacts last."""

from proofmill_server.store.base import Store
from proofmill_server.store.files import Draft
from proofmill_server.store.manifest import Manifest
from proofmill_server.store.stores import Stores

__all__ = ["Draft", "Manifest", "Store", "Stores"]
