"""Keeps a service busy from one thread: python examples/many_proofs.py ZKEY WTNS [HOST:PORT]"""

import asyncio
import sys

import proofmill

PROOFS = 64
IN_FLIGHT = 16


async def main(zkey: str, wtns: str, server: str = "127.0.0.1:50051") -> None:
    async with proofmill.AsyncClient(server) as mill:
        key, room = await mill.groth16.upload(zkey), asyncio.Semaphore(IN_FLIGHT)

        async def prove(witness: str) -> proofmill.Proof:
            # Concurrent calls for one key share launches. The bound keeps witnesses from piling up in memory.
            async with room:
                return await mill.groth16.prove(key, witness)

        proofs = await asyncio.gather(*map(prove, [wtns] * PROOFS))
        print(f"{sum(await mill.groth16.verify_batch(key, proofs))} of {PROOFS} proofs are valid")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
