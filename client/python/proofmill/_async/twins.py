"""The async twin of each API class. `make stubs` generates this file; do not edit it."""

from proofmill._api.artifacts import Artifacts
from proofmill._api.circom import Circom
from proofmill._api.eip4844 import Eip4844
from proofmill._api.eip7594 import Eip7594
from proofmill._api.field.api import Batch, Field
from proofmill._api.groth16.api import Groth16
from proofmill._api.group import Group
from proofmill._api.jobs import Jobs
from proofmill._api.kzg import Kzg
from proofmill._api.pairing import Pairing
from proofmill._api.stark.api import Stark
from proofmill._api.swirl import Swirl
from proofmill._async import adapters, bases
from proofmill._client import Client


class AsyncBatch(bases.BatchBase):
    """A batch of field operations for asyncio. Adding a step never blocks, so only `run` is a coroutine."""

    run = adapters.awaitable(Batch.run)


class AsyncField(bases.FieldBase):
    """Arithmetic in one field for asyncio. Each operation returns a coroutine."""

    upload = adapters.awaitable(Field.upload)
    convert = adapters.awaitable(Field.convert)
    batch = adapters.factory(Field.batch, AsyncBatch)

    def _copy_attributes(self) -> None:
        self.name = self._blocking.name
        self.modulus = self._blocking.modulus


class AsyncGroup(adapters.Twin[Group]):
    """`Group` for asyncio."""

    upload = adapters.awaitable(Group.upload)
    bases = adapters.awaitable(Group.bases)
    msm = adapters.awaitable(Group.msm)
    msm_batch = adapters.awaitable(Group.msm_batch)
    sum = adapters.awaitable(Group.sum)
    fixed_base = adapters.awaitable(Group.fixed_base)
    convert = adapters.awaitable(Group.convert)

    def _copy_attributes(self) -> None:
        self.name = self._blocking.name
        self.generator = self._blocking.generator
        self.order = self._blocking.order
        self.scalar_field = self._blocking.scalar_field


class AsyncPairing(adapters.Twin[Pairing]):
    """`Pairing` for asyncio."""

    product = adapters.awaitable(Pairing.product)
    check = adapters.awaitable(Pairing.check)
    check_batch = adapters.awaitable(Pairing.check_batch)

    def _copy_attributes(self) -> None:
        self.curve = self._blocking.curve


class AsyncArtifacts(adapters.Twin[Artifacts]):
    """`Artifacts` for asyncio."""

    list = adapters.awaitable(Artifacts.list)
    get = adapters.awaitable(Artifacts.get)
    name = adapters.awaitable(Artifacts.name)
    load = adapters.awaitable(Artifacts.load)
    delete = adapters.awaitable(Artifacts.delete)


class AsyncCircom(adapters.Twin[Circom]):
    """`Circom` for asyncio."""

    upload = adapters.awaitable(Circom.upload)
    circuit = adapters.awaitable(Circom.circuit)
    witness = adapters.awaitable(Circom.witness)


class AsyncGroth16(adapters.Twin[Groth16]):
    """`Groth16` for asyncio."""

    upload = adapters.awaitable(Groth16.upload)
    key = adapters.awaitable(Groth16.key)
    verifying_key = adapters.awaitable(Groth16.verifying_key)
    prove = adapters.awaitable(Groth16.prove)
    prove_batch = adapters.awaitable(Groth16.prove_batch)
    full_prove = adapters.awaitable(Groth16.full_prove)
    full_prove_batch = adapters.awaitable(Groth16.full_prove_batch)
    verify = adapters.awaitable(Groth16.verify)
    verify_batch = adapters.awaitable(Groth16.verify_batch)
    setup = adapters.awaitable(Groth16.setup)


class AsyncKzg(adapters.Twin[Kzg]):
    """`Kzg` for asyncio."""

    upload = adapters.awaitable(Kzg.upload)
    upload_points = adapters.awaitable(Kzg.upload_points)
    setup = adapters.awaitable(Kzg.setup)
    commit = adapters.awaitable(Kzg.commit)
    commit_batch = adapters.awaitable(Kzg.commit_batch)
    open = adapters.awaitable(Kzg.open)
    open_batch = adapters.awaitable(Kzg.open_batch)
    verify = adapters.awaitable(Kzg.verify)
    verify_batch = adapters.awaitable(Kzg.verify_batch)


class AsyncEip4844(adapters.Twin[Eip4844]):
    """`Eip4844` for asyncio."""

    blob_to_commitment = adapters.awaitable(Eip4844.blob_to_commitment)
    blob_to_commitment_batch = adapters.awaitable(Eip4844.blob_to_commitment_batch)
    compute_proof = adapters.awaitable(Eip4844.compute_proof)
    compute_proof_batch = adapters.awaitable(Eip4844.compute_proof_batch)
    compute_blob_proof = adapters.awaitable(Eip4844.compute_blob_proof)
    compute_blob_proof_batch = adapters.awaitable(Eip4844.compute_blob_proof_batch)
    verify_proof = adapters.awaitable(Eip4844.verify_proof)
    verify_proof_batch = adapters.awaitable(Eip4844.verify_proof_batch)
    verify_blob_proof = adapters.awaitable(Eip4844.verify_blob_proof)
    verify_blob_proof_batch = adapters.awaitable(Eip4844.verify_blob_proof_batch)


class AsyncEip7594(adapters.Twin[Eip7594]):
    """`Eip7594` for asyncio."""

    prove_blobs = adapters.awaitable(Eip7594.prove_blobs)
    compute_cells = adapters.awaitable(Eip7594.compute_cells)
    compute_cells_batch = adapters.awaitable(Eip7594.compute_cells_batch)
    compute_cells_and_proofs = adapters.awaitable(Eip7594.compute_cells_and_proofs)
    compute_cells_and_proofs_batch = adapters.awaitable(Eip7594.compute_cells_and_proofs_batch)
    recover_cells_and_proofs = adapters.awaitable(Eip7594.recover_cells_and_proofs)
    recover_cells_and_proofs_batch = adapters.awaitable(Eip7594.recover_cells_and_proofs_batch)
    verify_cell_proof_batch = adapters.awaitable(Eip7594.verify_cell_proof_batch)


class AsyncJobs(adapters.Twin[Jobs]):
    """`Jobs` for asyncio."""

    submit = adapters.awaitable(Jobs.submit)
    get = adapters.awaitable(Jobs.get)
    wait = adapters.awaitable(Jobs.wait)
    result = adapters.awaitable(Jobs.result)
    list = adapters.awaitable(Jobs.list)
    cancel = adapters.awaitable(Jobs.cancel)
    delete = adapters.awaitable(Jobs.delete)


class AsyncStark(bases.StarkBase):
    """STARK commitments for asyncio. A tree's own methods block, so they are here too, and take the tree first."""

    permute = adapters.awaitable(Stark.permute)
    hash_rows = adapters.awaitable(Stark.hash_rows)
    merkle_tree = adapters.awaitable(Stark.merkle_tree)
    commit_plonky3 = adapters.awaitable(Stark.commit_plonky3)
    commit_openvm = adapters.awaitable(Stark.commit_openvm)
    commit_program = adapters.awaitable(Stark.commit_program)
    estimate_openvm = adapters.awaitable(Stark.estimate_openvm)
    estimate_plonky3 = adapters.awaitable(Stark.estimate_plonky3)


class AsyncSwirl(adapters.Twin[Swirl]):
    """`Swirl` for asyncio."""

    upload = adapters.awaitable(Swirl.upload)
    key = adapters.awaitable(Swirl.key)
    upload_cached = adapters.awaitable(Swirl.upload_cached)
    cached = adapters.awaitable(Swirl.cached)
    prove = adapters.awaitable(Swirl.prove)
    prove_batch = adapters.awaitable(Swirl.prove_batch)
    prove_job = adapters.awaitable(Swirl.prove_job)


class AsyncClient(bases.ClientBase):
    """The client for asyncio, with the arguments of `Client`. Use its `download`, `renew` and `release` on results."""

    field = adapters.factory(Client.field, AsyncField)
    group = adapters.factory(Client.group, AsyncGroup)
    pairing = adapters.factory(Client.pairing, AsyncPairing)
    shared_array = adapters.awaitable(Client.shared_array)
    is_shared = adapters.immediate(Client.is_shared)
    devices = adapters.awaitable(Client.devices)
    status = adapters.awaitable(Client.status)

    def _copy_attributes(self) -> None:
        self.address = self._blocking.address
        self.artifacts = AsyncArtifacts(self._blocking.artifacts, self._executor)
        self.circom = AsyncCircom(self._blocking.circom, self._executor)
        self.groth16 = AsyncGroth16(self._blocking.groth16, self._executor)
        self.kzg = AsyncKzg(self._blocking.kzg, self._executor)
        self.eip4844 = AsyncEip4844(self._blocking.eip4844, self._executor)
        self.eip7594 = AsyncEip7594(self._blocking.eip7594, self._executor)
        self.jobs = AsyncJobs(self._blocking.jobs, self._executor)
        self.stark = AsyncStark(self._blocking.stark, self._executor)
        self.swirl = AsyncSwirl(self._blocking.swirl, self._executor)
