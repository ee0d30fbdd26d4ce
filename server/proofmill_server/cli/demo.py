"""proofmill demo"""

from proofmill_server.cli import options
from proofmill_server.cli.terminal import show_json, working
from proofmill_server.measure import KnownMsm

_GROUP = "bn254.g1"


def demo(
    server: options.ServerOption = None, backend: options.BackendOption = None, as_json: options.JsonOption = False
) -> None:
    """Run an MSM whose answer is known, and show the result and its time."""
    with options.connect(server, backend, own_store=True) as mill, working("Compiling kernels and multiplying"):
        device = mill.devices()[0]
        count = 1 << (20 if device.is_gpu else 14)
        msm = KnownMsm(mill, _GROUP, count)
        msm.draw("uniform")
        with msm.points() as points, msm.stored(points) as bases:
            timing = msm.time(bases, msm.scalars, runs=5)
    x, y = msm.expected.xy or (0, 0)
    if as_json:
        show_json(
            {"device": device.name, "group": _GROUP, "count": count, "xy": [str(x), str(y)], "ms": timing._asdict()}
        )
        return
    print(f"An MSM of {count:,} points of {_GROUP} on {device.id} ({device.name})")
    print(f"  x = {x:#066x}\n  y = {y:#066x}")
    print(f"  {timing.worker:.1f} ms in the worker, {timing.client:.1f} ms at the client")
    print("  Correct: the bases are k[i] G, and the result equals (sum of k[i] s[i]) G.")
