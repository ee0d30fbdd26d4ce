"""The operations that `Client` offers. Each service of the wire contract has a module, imported on first use."""

from typing import TYPE_CHECKING

from proofmill._core import lazy

if TYPE_CHECKING:
    from proofmill._api.artifacts import Artifacts
    from proofmill._api.circom import Circom
    from proofmill._api.devices import Device, Status
    from proofmill._api.eip4844 import Eip4844
    from proofmill._api.eip7594 import Eip7594
    from proofmill._api.field.api import Field
    from proofmill._api.groth16.api import Groth16
    from proofmill._api.group import Group
    from proofmill._api.jobs import Jobs
    from proofmill._api.kzg import Kzg
    from proofmill._api.pairing import Pairing
    from proofmill._api.stark.api import Stark
    from proofmill._api.swirl import Swirl
else:
    __getattr__, __dir__ = lazy.exports(
        __name__,
        {
            "artifacts": "Artifacts",
            "circom": "Circom",
            "devices": "Device Status",
            "eip4844": "Eip4844",
            "eip7594": "Eip7594",
            "field.api": "Field",
            "groth16.api": "Groth16",
            "group": "Group",
            "jobs": "Jobs",
            "kzg": "Kzg",
            "pairing": "Pairing",
            "stark.api": "Stark",
            "swirl": "Swirl",
        },
    )

__all__ = [
    "Artifacts",
    "Circom",
    "Device",
    "Eip4844",
    "Eip7594",
    "Field",
    "Groth16",
    "Group",
    "Jobs",
    "Kzg",
    "Pairing",
    "Stark",
    "Status",
    "Swirl",
]
