#!/bin/sh
# Calls a service with no client library: examples/grpcurl.sh [HOST:PORT]
set -eu
server=${1:-127.0.0.1:50051}

grpcurl -plaintext "$server" list
grpcurl -plaintext "$server" grpc.health.v1.Health/Check

# 2 times 3 in BabyBear. JSON carries bytes as base64, here of little-endian words.
grpcurl -plaintext -d @ "$server" proofmill.v1.FieldOps/Compute <<'JSON'
{"field": "babybear", "operations": [{"mul": {"a": {"data": "AgAAAA=="}, "b": {"data": "AwAAAA=="}}}]}
JSON
