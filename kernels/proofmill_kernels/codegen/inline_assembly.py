"""The text of GNU C's `asm` statements over the limbs of an element, for the host's processors."""


def statement(lines: list[str], outputs: list[str], inputs: list[str], clobbers: str = '"cc"') -> str:
    body = "\n".join(f'        "{line}\\n"' for line in lines)
    return (
        f"    __asm__(\n{body}\n        : {', '.join(outputs)}\n        : {', '.join(inputs)}\n        : {clobbers});\n"
    )


def each_limb(n: int, first: str, later: str | None = None) -> list[str]:
    """Returns a line for each limb, in which {j} is its number, {t} its register and {at} its offset."""
    return [(later if j and later else first).format(j=j, t=f"%[t{j}]", at=8 * j) for j in range(n)]
