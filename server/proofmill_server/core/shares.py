"""Fair sharing of a limited resource, such as memory or call slots, between tenants."""

DEFAULT_SHARE = 0.75
"""The share of each tenant, where a service has several and the tenant's entry names none."""


def allowance(share: float, limit: float, held_by_others: float) -> float:
    """Returns the most that one tenant may hold: its share of what the other tenants leave.

    This is the dynamic threshold by which network switches divide their buffers. However many tenants take all that
    they may, some is left for the next, and nothing is set aside for tenants that are idle.
    """
    return max(1, share * (limit - held_by_others))


class Holdings:
    """A count of how much of one resource each tenant holds. It is not thread-safe."""

    def __init__(self) -> None:
        self.own_total = 0
        """The part of `total` that was added here, where several processes share the count."""
        self._held: dict[str, int] = {}

    @property
    def total(self) -> int:
        return self.own_total

    def __getitem__(self, tenant: str) -> int:
        return self._held.get(tenant, 0)

    def add(self, tenant: str, amount: int = 1) -> None:
        self.own_total += amount
        if held := self._held.get(tenant, 0) + amount:
            self._held[tenant] = held
        else:
            self._held.pop(tenant, None)

    def remove(self, tenant: str, amount: int = 1) -> None:
        self.add(tenant, -amount)

    def is_within_share(self, tenant: str, share: float, limit: float, more: int = 1) -> bool:
        """Returns whether the tenant's share allows `more`. The caller checks the limit itself."""
        return share >= 1 or (own := self[tenant]) + more <= allowance(share, limit, self.total - own)
