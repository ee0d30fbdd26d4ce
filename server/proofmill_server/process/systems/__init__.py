"""The calls in which Linux and macOS differ. `system` is the module of the one in use, and both have the same names."""

import sys

if sys.platform == "darwin":
    from proofmill_server.process.systems import darwin as system
else:
    from proofmill_server.process.systems import linux as system

__all__ = ["system"]
