//! The same results as arkworks and halo2curves.

use ark_bn254::Fr;
use ark_ec::{pairing::Pairing, CurveGroup, VariableBaseMSM};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use ark_std::test_rng;
use halo2curves::{
    ff::{Field, PrimeField},
    fft::best_fft,
    group::Curve,
    msm::msm_best,
    CurveAffine,
};
use proofmill::{Element, Point};

use crate::{address, client, options, random};

const SIZE: usize = 1 << 10;

/// With infinity among them.
fn ark_points<G: CurveGroup>() -> Vec<G::Affine> {
    let step = random::<G>(1)[0];
    G::normalize_batch(
        &std::iter::successors(Some(G::zero()), |point| Some(*point + step)).take(SIZE).collect::<Vec<_>>(),
    )
}

fn ark_msm<G: CurveGroup<Affine: Point<Scalar = G::ScalarField, Sum = G>> + VariableBaseMSM<MulBase = G::Affine>>() {
    let (client, points, scalars) = (client(), ark_points::<G>(), random::<G::ScalarField>(SIZE));
    let bases = client.upload_bases(&points).unwrap();
    assert_eq!(client.msm(&bases, &scalars).unwrap(), G::msm(&points, &scalars).unwrap());
    assert_eq!(client.msm(&bases.slice(..1).unwrap(), &scalars[..1]).unwrap(), G::zero());
    assert_eq!(client.upload_bases(&points).unwrap().id(), bases.id());
}

fn ark_ntt_and_pairing<E: Pairing<G1Affine: Point, G2Affine: Point, ScalarField: Element>>() {
    let (client, values) = (client(), random::<E::ScalarField>(SIZE));
    let (domain, coset) = (Radix2EvaluationDomain::new(SIZE).unwrap(), values[0]);
    assert_eq!(client.ntt(&values, None).unwrap(), domain.fft(&values));
    assert_eq!(client.inverse_ntt(&values, Some(coset)).unwrap(), domain.get_coset(coset).unwrap().ifft(&values));
    let (g1, g2) = (ark_points::<E::G1>(), ark_points::<E::G2>());
    assert_eq!(client.multi_pairing::<E>(&g1, &g2).unwrap(), E::multi_pairing(&g1, &g2));
}

macro_rules! arkworks {
    ($($name:ident: $curve:ty),*) => {$(
        #[test]
        fn $name() {
            ark_msm::<<$curve as Pairing>::G1>();
            ark_msm::<<$curve as Pairing>::G2>();
            ark_ntt_and_pairing::<$curve>();
        }
    )*};
}

arkworks!(bn254: ark_bn254::Bn254, bls12_381: ark_bls12_381::Bls12_381, bls12_377: ark_bls12_377::Bls12_377);

fn halo2<C: CurveAffine<ScalarExt: Element> + Point<Scalar = C::ScalarExt, Sum = C::CurveExt>>() {
    let (client, rng) = (client(), &mut test_rng());
    let mut scalars: Vec<_> = (0..SIZE).map(|_| C::ScalarExt::random(&mut *rng)).collect();
    let step = C::generator() * scalars[0];
    let points: Vec<C> =
        std::iter::successors(Some(step), |point| Some(*point + step)).take(SIZE).map(|p| p.to_affine()).collect();
    assert_eq!(client.msm(&client.upload_bases(&points).unwrap(), &scalars).unwrap(), msm_best(&scalars, &points));
    let nothing = client.upload_bases(&[C::identity()]).unwrap();
    assert_eq!(client.msm(&nothing, &scalars[..1]).unwrap().to_affine(), C::identity());

    let (ours, bits) = (client.ntt(&scalars, None).unwrap(), SIZE.ilog2());
    best_fft(&mut scalars, C::ScalarExt::ROOT_OF_UNITY.pow_vartime([1 << (C::ScalarExt::S - bits)]), bits);
    assert_eq!(ours, scalars);
}

#[test]
fn halo2curves() {
    halo2::<halo2curves::bn256::G1Affine>();
    halo2::<halo2curves::bn256::G2Affine>();
    halo2::<halo2curves::pasta::PallasAffine>();
}

#[tokio::test(flavor = "multi_thread")]
async fn operands_and_results_stream_from_a_spawned_task() {
    let (client, values) = (proofmill::Client::new(&address(), options()).unwrap(), random::<Fr>(1 << 18));
    let expected = Radix2EvaluationDomain::<Fr>::new(values.len()).unwrap().fft(&values);
    assert!(tokio::spawn(async move { client.ntt(&values, None).await }).await.unwrap().unwrap() == expected);
}
