"""The routes of the JSON API. Only a scheduler that serves it imports them."""

from proofmill_server.operations.artifacts import http as artifacts
from proofmill_server.operations.circom import http as circom
from proofmill_server.operations.eip7594 import http as blobs
from proofmill_server.operations.groth16 import http as groth16

ENDPOINTS = [endpoint for module in (circom, groth16, blobs, artifacts) for endpoint in module.ENDPOINTS]
