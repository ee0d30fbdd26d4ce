//! Against the service that PROOFMILL_SERVER, PROOFMILL_TOKEN and PROOFMILL_TLS_CA (a path) describe.

use std::{env, fs, time::Duration};

use ark_bn254::{Fr, G1Affine, G2Affine};
use ark_ec::{pairing::Pairing, AffineRepr, CurveGroup, VariableBaseMSM};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use ark_std::{test_rng, UniformRand};
use halo2curves::{
    ff::{Field, PrimeField},
    fft::best_fft,
    group::Curve,
    msm::msm_best,
    CurveAffine,
};
use proofmill::{blocking::Client, v1, Element, Encoding, ErrorKind, Matrix, Options, Packed, Point, Tls};

const SIZE: usize = 1 << 10;

fn address() -> String {
    env::var("PROOFMILL_SERVER").expect("a running service")
}

fn options() -> Options {
    let tls = env::var("PROOFMILL_TLS_CA").ok().map(|path| Tls { ca: fs::read(path).ok(), ..Tls::default() });
    Options { token: env::var("PROOFMILL_TOKEN").ok(), tls, ..Options::default() }
}

fn client() -> Client {
    Client::new(&address(), options()).unwrap()
}

fn random<T: UniformRand>(count: usize) -> Vec<T> {
    let rng = &mut test_rng();
    (0..count).map(|_| T::rand(rng)).collect()
}

/// With infinity among them.
fn ark_points<G: CurveGroup>() -> Vec<G::Affine> {
    let step = random::<G>(1)[0];
    G::normalize_batch(
        &std::iter::successors(Some(G::zero()), |point| Some(*point + step)).take(SIZE).collect::<Vec<_>>(),
    )
}

fn ark_msm<G: CurveGroup<Affine: Point<Scalar = G::ScalarField, Sum = G>> + VariableBaseMSM<MulBase = G::Affine>>() {
    let (client, points, scalars) = (client(), ark_points::<G>(), random::<G::ScalarField>(SIZE));
    let bases = client.upload(&points).unwrap();
    assert_eq!(client.msm(&bases, &scalars).unwrap(), G::msm(&points, &scalars).unwrap());
    assert_eq!(client.msm(&bases, &scalars[..1]).unwrap(), G::zero());
    assert_eq!(client.upload(&points).unwrap().artifact.id, bases.artifact.id);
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
    assert_eq!(client.msm(&client.upload(&points).unwrap(), &scalars).unwrap(), msm_best(&scalars, &points));
    let nothing = client.upload(&[C::identity()]).unwrap();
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

#[test]
fn kzg() {
    let (client, tau, coefficients) = (client(), Fr::from(77), random::<Fr>(64));
    let g1: Vec<_> =
        std::iter::successors(Some(G1Affine::generator()), |p| Some((*p * tau).into_affine())).take(64).collect();
    let setup =
        client.upload_setup(&g1, &[G2Affine::generator(), (G2Affine::generator() * tau).into_affine()]).unwrap();
    let commitment = client.commit(&setup, &coefficients).unwrap();
    assert_eq!(commitment, ark_bn254::G1Projective::msm(&g1, &coefficients).unwrap());
    assert_eq!(client.commit_evaluations(&setup, &client.ntt(&coefficients, None).unwrap()).unwrap(), commitment);
    let opening = client.open(&setup, &coefficients, Fr::from(1)).unwrap();
    assert_eq!(opening.value, coefficients.iter().sum());
    assert!(client.verify_opening(&setup, commitment, &opening).unwrap());
    assert!(!client.verify_opening(&setup, g1[0], &opening).unwrap());
}

#[test]
fn groth16() {
    let demo = |file| fs::read(format!("../../server/proofmill_server/demo/{file}")).unwrap();
    let (client, wtns) = (client(), demo("factors.wtns"));
    let key = client.upload_key(&demo("factors.zkey")).unwrap();
    let values = &wtns[wtns.len() - 32 * key.signals() as usize..];
    assert!(client.verify(&key, &client.prove_bytes(&key, Packed::le(values)).unwrap()).unwrap());
    let wrong = vec![Fr::from(1); key.signals() as usize];
    assert_eq!(client.prove(&key, &wrong).unwrap_err().kind, ErrorKind::UnsatisfiedWitness);
}

#[test]
fn stark() {
    let (client, cells) = (client(), (0..16).collect::<Vec<u32>>());
    let scheme = v1::CommitScheme { hash: "babybear-poseidon2-16".into(), ..Default::default() };
    let tree = client
        .commit_traces(&scheme, &[Matrix { cells: &cells, width: 4, column_major: true, encoding: Encoding::Le }])
        .unwrap();
    let opened = client.open_tree(&tree, &[3, 1]).unwrap();
    assert_eq!((&opened[1][..4], opened[1].len()), (&[1, 5, 9, 13][..], 4 + 2 * 8));
    client.release(&tree).unwrap();
    assert_eq!(client.open_tree(&tree, &[0]).unwrap_err().reason, "HANDLE_NOT_FOUND");
}

#[test]
fn errors_are_typed() {
    let error = client().upload(&[G1Affine::generator(), G1Affine::new_unchecked(1.into(), 1.into())]).unwrap_err();
    assert_eq!((error.kind, &*error.reason, error.index), (ErrorKind::InvalidInput, "POINT_NOT_ON_CURVE", Some(1)));
    let failure =
        |address: &str, options| Client::new(address, options).and_then(|c| c.artifact("any")).unwrap_err().kind;
    assert_eq!(failure(&address(), Options { token: None, ..options() }), ErrorKind::Unauthenticated);
    assert_eq!(
        failure(&address(), Options { timeout: Some(Duration::ZERO), ..options() }),
        ErrorKind::DeadlineExceeded
    );
    assert_eq!(failure(&address(), Options { tls: None, ..options() }), ErrorKind::Unavailable);
}
