"""The fields' moduli, as their specifications print them."""

MODULI = {
    "bn254.fr": 21888242871839275222246405745257275088548364400416034343698204186575808495617,
    "bn254.fq": 21888242871839275222246405745257275088696311157297823662689037894645226208583,
    "bls12-381.fr": 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001,
    "bls12-381.fq": 0x1A0111EA397FE69A4B1BA7B6434BACD764774B84F38512BF6730D2A0F6B0F6241EABFFFEB153FFFFB9FEFFFFFFFFAAAB,
    "bls12-377.fr": 0x12AB655E9A2CA55660B44D1E5C37B00159AA76FED00000010A11800000000001,
    "bls12-377.fq": 0x01AE3A4617C510EAC63B05C06CA1493B1A22D9F300F5138F1EF3622FBA094800170B5D44300000008508C00000000001,
    "pallas.fr": 0x40000000000000000000000000000000224698FC0994A8DD8C46EB2100000001,
    "vesta.fr": 0x40000000000000000000000000000000224698FC094CF91B992D30ED00000001,
    "grumpkin.fr": 21888242871839275222246405745257275088696311157297823662689037894645226208583,
    "babybear": 2013265921,
    "koalabear": 2130706433,
    "goldilocks": 18446744069414584321,
}


def element_bytes(name):
    return -(-MODULI[name].bit_length() // 32) * 4


def awkward_elements(name, rng, count):
    """Random elements, among them the values at which carries and reductions go wrong."""
    p = MODULI[name]
    edges = [0, 1, 2, p - 1, p - 2, p // 2, p // 2 + 1, (1 << p.bit_length() - 1) - 1, (2**32 - 1) % p, 2**32 % p]
    return [rng.choice(edges) if rng.random() < 0.3 else rng.randrange(p) for _ in range(count)]


def carry_prone(p, rng):
    """Words of all zeros or all ones provoke the carries that uniform values almost never do."""
    if rng.random() < 0.2:
        return rng.choice([0, 1, p - 1, p - 2, p // 2 + 1])
    ones = 2**32 - 1
    words = [rng.choice([0, 1, ones, ones, ones - 1, rng.getrandbits(32)]) for _ in range((p.bit_length() - 1) // 32)]
    top = p >> 32 * len(words)
    words.append(rng.choice([0, top - 1, rng.randrange(top)]))
    return sum(word << 32 * i for i, word in enumerate(words))
