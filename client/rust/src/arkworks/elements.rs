//! arkworks' fields and curves, which are known by their moduli, so that no curve's crate is needed here.

use super::ark::{
    ec::{
        pairing::{Pairing, PairingOutput},
        short_weierstrass::{Affine, Projective, SWCurveConfig},
        AffineRepr,
    },
    ff::{AdditiveGroup, BigInteger, FftField, Field, Fp, MontBackend, MontConfig, PrimeField},
    serialize::CanonicalDeserialize,
};
use crate::{
    elements::{curve, packed, Sealed},
    error::present,
    Client, Element, Packed, Point, Result,
};

const FIELDS: [(&str, &str); 8] = [
    ("bn254.fr", "30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001"),
    ("bn254.fq", "30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47"),
    ("bls12-381.fr", "73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001"),
    (
        "bls12-381.fq",
        "1A0111EA397FE69A4B1BA7B6434BACD764774B84F38512BF6730D2A0F6B0F6241EABFFFEB153FFFFB9FEFFFFFFFFAAAB",
    ),
    ("bls12-377.fr", "12AB655E9A2CA55660B44D1E5C37B00159AA76FED00000010A11800000000001"),
    (
        "bls12-377.fq",
        "01AE3A4617C510EAC63B05C06CA1493B1A22D9F300F5138F1EF3622FBA094800170B5D44300000008508C00000000001",
    ),
    ("pallas.fr", "40000000000000000000000000000000224698FC0994A8DD8C46EB2100000001"),
    ("vesta.fr", "40000000000000000000000000000000224698FC094CF91B992D30ED00000001"),
];

fn field_name<F: PrimeField>() -> Option<&'static str> {
    let modulus: String = F::MODULUS.to_bytes_be().iter().map(|byte| format!("{byte:02X}")).collect();
    FIELDS.iter().find(|(_, known)| *known == modulus).map(|(name, _)| *name)
}

impl<C: MontConfig<N>, const N: usize> Sealed for Fp<MontBackend<C, N>, N> {}
impl<C: SWCurveConfig> Sealed for Affine<C> {}

// SAFETY: its one field with a size is the array of its Montgomery limbs.
unsafe impl<C: MontConfig<N>, const N: usize> Element for Fp<MontBackend<C, N>, N> {
    fn field() -> Option<&'static str> {
        field_name::<Self>()
    }

    fn root_of_unity(size: usize) -> Option<Self> {
        Self::get_root_of_unity(size as u64)
    }

    fn to_le_bytes(&self) -> Vec<u8> {
        self.into_bigint().to_bytes_le()
    }

    fn from_le_bytes(bytes: &[u8]) -> Option<Self> {
        Self::deserialize_uncompressed(bytes).ok()
    }
}

impl<C: SWCurveConfig> Point for Affine<C>
where
    C::ScalarField: Element,
{
    type Scalar = C::ScalarField;
    type Sum = Projective<C>;

    fn group() -> Option<&'static str> {
        let base = field_name::<<C::BaseField as Field>::BasePrimeField>()?;
        match (base, field_name::<C::ScalarField>()?, C::BaseField::extension_degree()) {
            ("bn254.fq", "bn254.fr", 1) => Some("bn254.g1"),
            ("bn254.fq", "bn254.fr", 2) => Some("bn254.g2"),
            ("bls12-381.fq", "bls12-381.fr", 1) => Some("bls12-381.g1"),
            ("bls12-381.fq", "bls12-381.fr", 2) => Some("bls12-381.g2"),
            ("bls12-377.fq", "bls12-377.fr", 1) => Some("bls12-377.g1"),
            ("bls12-377.fq", "bls12-377.fr", 2) => Some("bls12-377.g2"),
            ("vesta.fr", "pallas.fr", 1) => Some("pallas"),
            ("pallas.fr", "vesta.fr", 1) => Some("vesta"),
            ("bn254.fr", "bn254.fq", 1) => Some("grumpkin"),
            _ => None,
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let (x, y) = self.xy().unwrap_or((C::BaseField::ZERO, C::BaseField::ZERO));
        for part in x.to_base_prime_field_elements().chain(y.to_base_prime_field_elements()) {
            out.extend(part.into_bigint().as_ref().iter().flat_map(|limb| limb.to_le_bytes()));
        }
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        let (x, y) = <(C::BaseField, C::BaseField)>::deserialize_uncompressed(bytes).ok()?;
        let point = if bytes.iter().all(|&byte| byte == 0) { Self::identity() } else { Self::new_unchecked(x, y) };
        point.is_on_curve().then_some(point)
    }
}

/// Has the service compute the product of the pairings.
pub(super) async fn multi_pairing<E>(
    client: &Client,
    g1: &[E::G1Affine],
    g2: &[E::G2Affine],
) -> Result<PairingOutput<E>>
where
    E: Pairing<G1Affine: Point, G2Affine: Point>,
{
    let product =
        client.pairing_bytes(curve::<E::G1Affine>()?, Packed::le(&packed(g1)), Packed::le(&packed(g2))).await?;
    present(E::TargetField::deserialize_uncompressed(&product[..]).ok()).map(PairingOutput)
}
