"""A call's hold on a KZG setup, which the KZG and the blob operations share."""

from collections.abc import Sequence

from proofmill_kernels.ops import kzg
from proofmill_kernels.runtime import CallBudget
from proofmill_server.operations.common import Context, Demand
from proofmill_server.operations.common.costs import pairing_cost
from proofmill_server.operations.kzg.setup import SETUP
from proofmill_server.operations.pairing.run import engine_for_pairs


class SetupInUse:
    """The setup that a request names, with a committer over its tables."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.stored = context.artifact(SETUP)
        self.setup = self.stored.value
        self.group, self.field = self.setup.curve.g1, self.setup.curve.g1.scalar

    def committer(self, budget: CallBudget) -> kzg.Committer:
        return kzg.Committer(self.context.engine, self.setup, self.stored.tables, budget)

    def require_fitting(self, length: int, form: kzg.Form, label: str) -> None:
        self.committer(self.context.budget).require_fitting(length, form, label)

    def elements_at_once(self) -> int:
        """Returns how many field elements one step may take, given that it holds several copies of them."""
        return self.context.engine.scratch_bytes // (4 * self.field.nbytes)

    def verdicts(self, claims: Sequence[kzg.Claim]) -> Sequence[bool]:
        """Returns whether each claim holds. Each has pairings of its own, so none can sway another's verdict."""
        context = self.context

        def work(some: Sequence[kzg.Claim], budget: CallBudget) -> list[bool]:
            return kzg.verdicts(engine_for_pairs(context, 2 * len(some)), context.host_engine, self.setup, some, budget)

        demand = Demand(len(claims), 2 * len(claims) * pairing_cost(self.setup.curve), ())
        return context.batched((self.stored.key, "verify"), claims, work, demand)
