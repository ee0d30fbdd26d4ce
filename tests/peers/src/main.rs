//! What arkworks and Plonky3 compute, as JSON for the conformance suite.

use ark_ec::{pairing::Pairing, PrimeGroup};
use ark_ff::PrimeField;
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use ark_serialize::CanonicalSerialize;
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field::{PrimeField64, TwoAdicField};

const SIZE: u64 = 1024;

/// Element 1 of the NTT of 0, 1, 4, 9, ..., which depends on the choice of root.
fn ark_ntt<F: PrimeField>() -> String {
    let squares: Vec<F> = (0..SIZE).map(|i| F::from(i * i)).collect();
    Radix2EvaluationDomain::<F>::new(squares.len()).unwrap().fft(&squares)[1].to_string()
}

fn p3_ntt<F: TwoAdicField + PrimeField64>() -> String {
    let squares = (0..SIZE).map(|i| F::from_u64(i * i)).collect();
    Radix2Dit::default().dft(squares)[1].as_canonical_u64().to_string()
}

/// e(5 G1, 7 G2) e(G1, G2), in hex.
fn pairing<E: Pairing>() -> String {
    let (p, q) = (E::G1::generator(), E::G2::generator());
    let product = E::multi_pairing([p.mul_bigint([5]), p], [q.mul_bigint([7]), q]);
    let mut bytes = Vec::new();
    product.serialize_uncompressed(&mut bytes).unwrap();
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn main() {
    let entries = [
        ("ntt bn254.fr", ark_ntt::<ark_bn254::Fr>()),
        ("ntt bls12-381.fr", ark_ntt::<ark_bls12_381::Fr>()),
        ("ntt bls12-377.fr", ark_ntt::<ark_bls12_377::Fr>()),
        ("ntt bls12-377.fq", ark_ntt::<ark_bls12_377::Fq>()),
        ("ntt pallas.fr", ark_ntt::<ark_pallas::Fr>()),
        ("ntt vesta.fr", ark_ntt::<ark_pallas::Fq>()),
        ("ntt babybear", p3_ntt::<p3_baby_bear::BabyBear>()),
        ("ntt koalabear", p3_ntt::<p3_koala_bear::KoalaBear>()),
        ("ntt goldilocks", p3_ntt::<p3_goldilocks::Goldilocks>()),
        ("pairing bn254", pairing::<ark_bn254::Bn254>()),
        ("pairing bls12-381", pairing::<ark_bls12_381::Bls12_381>()),
        ("pairing bls12-377", pairing::<ark_bls12_377::Bls12_377>()),
    ];
    let lines: Vec<String> = entries.iter().map(|(name, value)| format!(" \"{name}\": \"{value}\"")).collect();
    println!("{{\n{}\n}}", lines.join(",\n"));
}
