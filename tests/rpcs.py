"""Calls of the RPCs that the Python client has no method for, with its errors."""

from proofmill.v1.data_pb2 import UploadArtifactRequest, UploadArtifactResponse
from proofmill_server.rpc.api import METHODS

_CHUNK_BYTES = 1 << 20


def call(mill, name, **fields):
    connection, method = mill._transport.connection, METHODS[name]
    return connection.call(name, method.request(**fields), method.response, connection.deadline(None))


def upload_artifact(mill, kind, params, content, name=""):
    """Returns the id."""
    connection = mill._transport.connection
    messages = [
        UploadArtifactRequest(kind=kind, params=params, name=name, replace_name=True),
        *(UploadArtifactRequest(data=content[at : at + _CHUNK_BYTES]) for at in range(0, len(content), _CHUNK_BYTES)),
        UploadArtifactRequest(last=True),
    ]
    with connection.translating_errors():
        pieces, deadline = (message.SerializeToString() for message in messages), connection.deadline(None)
        stream = connection.start_stream(connection.bulk_channels[0], "Data/UploadArtifact", pieces, deadline)
        return UploadArtifactResponse.FromString(stream.result()).artifact.id


class PlonkRounds:
    """One proof of a reference circuit, with random challenges. Making it runs the first round."""

    NAMES = "CommitPermutation", "CommitQuotient", "Linearize", "OpenBatch"
    """The later rounds."""

    def __init__(self, mill, circuit, key, **changes):
        self._mill, self._circuit, self._key = mill, circuit, key
        self.challenges = [circuit.draw() for _ in range(5)]
        columns = [
            call(mill, "Plonk/CommitColumn", key=key, column=circuit.sparse_column(column))
            for column in circuit.committed
        ]
        self.committed = [column.commitment for column in columns]
        committed = [{"values": {"vector": {"handle": c.vector}}, "commitment": c.commitment} for c in columns]
        try:
            fields = circuit.wire_operands() | {"committed": committed} | changes
            self.answers = {"CommitWires": call(mill, "Plonk/CommitWires", key=key, **fields)}
        finally:
            call(mill, "Data/Release", handles=[column.vector for column in columns])
        self.handle = self.answers["CommitWires"].proof

    def run(self, name, **changes):
        beta, gamma, alpha, zeta, v = (self._circuit.scalars([number]) for number in self.challenges)
        challenges = {"beta": beta, "gamma": gamma}, {"alpha": alpha}, {"zeta": zeta}, {"v": v}
        fields = {"key": self._key, "proof": self.handle} | challenges[self.NAMES.index(name)] | changes
        self.answers[name] = call(self._mill, f"Plonk/{name}", **fields)

    def finish(self, *, blind_parts=False):
        """Runs the rounds that are left, and returns whether the reference verifier accepts the proof."""
        for name in self.NAMES[len(self.answers) - 1 :]:
            self.run(name, **({"blind_parts": blind_parts} if name == "CommitQuotient" else {}))
        wires, z, parts, linearized, last = self.answers.values()
        points = self.committed, wires.commitments, z.commitment, parts.commitments, linearized, last.opening
        return self._circuit.accepts(self.challenges, *points)

    def give_up(self):
        call(self._mill, "Data/Release", handles=[self.handle])
