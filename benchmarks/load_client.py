"""One client process of the throughput benchmark. It uses only what the released client has too.

It reads a job from each line of its input, and answers with the results a second.
"""

import json
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

import proofmill

_VERIFIED_AT_ONCE = 1024


def _rate(call: Callable[[int], int], job: dict[str, Any]) -> float:
    """Keeps calls in flight until the job's end, and returns the rate of the results between its start and its end."""

    def keep_calling(first: int) -> int:
        results = 0
        for number in count(first):
            more = call(number)
            if (now := time.time()) > job["end"]:
                break
            results += more * (now > job["start"])
        return results

    with ThreadPoolExecutor(job["in_flight"]) as threads:
        return float(sum(threads.map(keep_calling, range(job["in_flight"]))) / (job["end"] - job["start"]))


def _msms(mill: proofmill.Client, job: dict[str, Any]) -> float:
    group = mill.group("bn254.g1")
    bases, cases = group.bases(job["artifact"]), [(np.load(path), tuple(xy)) for path, xy in job["cases"]]

    def call(number: int) -> int:
        scalars, expected = cases[number % len(cases)]
        if group.msm(bases, scalars).xy != expected:
            raise AssertionError("a timed run gave a wrong result")
        return 1

    return _rate(call, job)


def _proofs(mill: proofmill.Client, job: dict[str, Any]) -> float:
    key, folder, batch = mill.groth16.key(job["artifact"]), Path(job["folder"]), job["batch"]
    witness = (folder / "witness.wtns").read_bytes()
    proofs: list[proofmill.Proof] = []

    def call(number: int) -> int:
        proofs.extend(
            mill.groth16.prove_batch(key, [witness] * batch) if batch > 1 else [mill.groth16.prove(key, witness)]
        )
        return int(batch)

    rate = _rate(_over_http(job, proofs) if "http" in job else call, job)
    for start in range(0, len(proofs), _VERIFIED_AT_ONCE):
        if not all(
            mill.groth16.verify_batch(folder / "verification_key.json", proofs[start : start + _VERIFIED_AT_ONCE])
        ):
            raise AssertionError("a timed run gave a wrong result")
    return rate


def _over_http(job: dict[str, Any], proofs: list[proofmill.Proof]) -> Callable[[int], int]:
    """Returns a call that proves from inputs, on a connection that each thread keeps."""
    batch, line = job["batch"], json.dumps(json.loads(Path(job["inputs"]).read_bytes()))
    path = f"/v1/keys/{job['artifact']}:{'batchFullProve' if batch > 1 else 'fullProve'}?circuit={job['circuit']}"
    connection, body = cache(lambda thread: HTTPConnection(job["http"])), "\n".join([line] * batch).encode()

    def call(number: int) -> int:
        (own := connection(threading.get_ident())).request("POST", path, body)
        answer = json.load(own.getresponse())
        results = answer["results"] if batch > 1 else [answer]
        proofs.extend(proofmill.Proof.from_json(each["proof"], each["publicSignals"]) for each in results)
        return len(results)

    return call


def main(address: str) -> None:
    with proofmill.Client(address) as mill:
        mill.field("bn254.fr"), mill.groth16, mill.devices()
        print("ready", flush=True)
        for job in map(json.loads, sys.stdin):
            print((_msms if "cases" in job else _proofs)(mill, job), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
