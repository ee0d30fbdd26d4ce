//! cargo run --features arkworks --example msm -- 127.0.0.1:50051

use ark_bn254::{Fr, G1Affine, G1Projective};
use ark_ec::VariableBaseMSM;
use ark_std::UniformRand;
use proofmill::{blocking::Client, Options};

fn main() -> proofmill::Result<()> {
    let client = Client::new(&std::env::args().nth(1).unwrap_or("127.0.0.1:50051".into()), Options::default())?;
    let rng = &mut ark_std::test_rng();
    let (points, scalars): (Vec<_>, Vec<_>) = (0..256).map(|_| (G1Affine::rand(rng), Fr::rand(rng))).unzip();

    let bases = client.upload_bases(&points)?;
    let sum = client.msm(&bases, &scalars)?;

    assert_eq!(Ok(sum), G1Projective::msm(&points, &scalars));
    println!("The service and arkworks agree.");
    Ok(())
}
