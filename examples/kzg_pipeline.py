"""Interpolates, commits and opens, sending the polynomial once: python examples/kzg_pipeline.py [HOST:PORT]"""

import secrets
import sys

import proofmill

SIZE = 1024


def development_setup(mill: proofmill.Client) -> proofmill.KzgSetup:
    """Whoever knows tau can forge openings. A real prover uploads a ceremony's file, with `mill.kzg.upload`."""
    g1, g2 = mill.group("bn254.g1"), mill.group("bn254.g2")
    tau = secrets.randbelow(g1.order)
    powers = [pow(tau, i, g1.order) for i in range(SIZE)]
    return mill.kzg.upload_points("bn254", g1.fixed_base(g1.generator, powers), g2.fixed_base(g2.generator, powers[:2]))


def main(server: str = "127.0.0.1:50051") -> None:
    with proofmill.Client(server) as mill:
        setup, evaluations = development_setup(mill), [7 + i * i for i in range(SIZE)]

        # `keep` leaves the coefficients on the device, so the next two calls send only their handle.
        with mill.field("bn254.fr").ntt(evaluations, inverse=True, keep=True) as coefficients:
            commitment = mill.kzg.commit(setup, coefficients)
            opening = mill.kzg.open(setup, coefficients, 1)

        print(f"p({opening.point}) = {opening.value}, valid: {mill.kzg.verify(setup, commitment, opening)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
