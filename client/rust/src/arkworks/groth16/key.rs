//! This module has the key that stands in for ark-groth16's `ProvingKey` and prover.

use std::fmt;

use super::{
    ark::groth16::{Proof, ProvingKey, VerifyingKey},
    fit::Variables,
    packing::PackedKey,
    relations::{ConstraintSynthesizer, SynthesisError},
    synthesis::Constraints,
    terms::Row,
    Curve, Error,
};
use crate::{elements::curve, error::present, v1, Client, ErrorKind, Point};

/// A `Key` is a proving key of ark-groth16 that the service has stored, with its circuit's matrices.
///
/// It may be one for `LibsnarkReduction` or for ark-circom's `CircomReduction`, and knows which. Synthesis and packing
/// run on the task that calls a method.
#[derive(Clone)]
pub struct Key<E: Curve> {
    client: Client,
    stored: crate::ProvingKey,
    verifying_key: VerifyingKey<E>,
}

impl<E: Curve> Key<E> {
    /// Checks and stores a key with its circuit, which needs no values. If the service has it, no bytes are sent.
    pub async fn upload(
        client: &Client,
        key: &ProvingKey<E>,
        circuit: impl ConstraintSynthesizer<E::ScalarField>,
    ) -> Result<Self, Error> {
        let Constraints { variables, matrices: [a, b, _] } = Constraints::of(circuit)?;
        Variables::of(key).require_of(variables)?;
        Self::upload_matrices(client, key, &a, &b).await
    }

    /// Checks and stores a key with the matrices A and B, as `to_matrices` and ark-circom's `read_zkey` give them.
    ///
    /// Each has a row for each constraint, with pairs of a coefficient and a variable's index.
    pub async fn upload_matrices(
        client: &Client,
        key: &ProvingKey<E>,
        a: &[Row<E::ScalarField>],
        b: &[Row<E::ScalarField>],
    ) -> Result<Self, Error> {
        let stored = PackedKey::new(key, a, b)?.store(client).await?;
        Ok(Self { client: client.clone(), stored, verifying_key: key.vk.clone() })
    }

    /// Looks up a stored key by name or id. It may also be a .zkey file.
    pub async fn open(client: &Client, reference: &str) -> Result<Self, Error> {
        let (needed, stored) = (curve::<E::G1Affine>()?, client.key(reference).await?);
        if stored.curve != needed {
            let message = format!("{reference} is a key on {} where {needed} is needed", stored.curve);
            return Err(crate::Error::invalid("TYPE_MISMATCH", message).into());
        }
        // The name could pass to another key meanwhile, and the id cannot.
        let request = v1::GetVerifyingKeyRequest { key: stored.id.clone(), placement: client.placement.clone() };
        let response: v1::GetVerifyingKeyResponse = client
            .with_retries(&[], |attempt| client.call("Groth16/GetVerifyingKey", request.clone(), attempt))
            .await?;
        let verifying_key = present(response.verifying_key.and_then(read_verifying_key))?;
        Ok(Self { client: client.clone(), stored, verifying_key })
    }

    /// Returns the key's id, which [`Client::name_artifact`] and [`Client::delete_artifact`] take.
    pub fn id(&self) -> &str {
        &self.stored.id
    }

    /// Returns the key with which ark-groth16 verifies the proofs.
    pub fn verifying_key(&self) -> &VerifyingKey<E> {
        &self.verifying_key
    }

    /// Makes a proof, as `Groth16::prove` does. The service blinds it, and has verified it.
    pub async fn prove(&self, circuit: impl ConstraintSynthesizer<E::ScalarField>) -> Result<Proof<E>, Error> {
        let (constraints, assignment) = Constraints::with_assignment(circuit)?;
        let instance = self.stored.public_signal_count + 1;
        Variables { instance, witness: self.stored.signal_count - instance }.require_of(constraints.variables)?;
        match self.prove_assignment(&assignment).await {
            // The service sees only that its proof is not valid, for which the key may be to blame.
            Err(Error::Synthesis(SynthesisError::Unsatisfiable)) if constraints.hold_for(&assignment) => {
                Err(Error::mismatch("the witness satisfies the circuit, and yet the key gives no valid proof"))
            }
            outcome => outcome,
        }
    }

    /// Makes a proof from the constant 1, the public inputs and the witness variables, in that order.
    ///
    /// With no constraints to check them by, it reports values that give no valid proof as `Unsatisfiable`, even if
    /// the key is to blame.
    pub async fn prove_assignment(&self, assignment: &[E::ScalarField]) -> Result<Proof<E>, Error> {
        match self.client.prove(&self.stored, assignment).await {
            Ok(proof) => Ok(present(read_proof(&proof))?),
            Err(error) if error.kind == ErrorKind::UnsatisfiedWitness => Err(SynthesisError::Unsatisfiable.into()),
            Err(error) => Err(error.into()),
        }
    }
}

impl<E: Curve> fmt::Debug for Key<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Key").field(&self.stored).finish()
    }
}

fn read_proof<E: Curve>(proof: &crate::Proof) -> Option<Proof<E>> {
    Some(Proof { a: Point::read(&proof.a)?, b: Point::read(&proof.b)?, c: Point::read(&proof.c)? })
}

fn read_verifying_key<E: Curve>(key: v1::VerifyingKey) -> Option<VerifyingKey<E>> {
    Some(VerifyingKey {
        // This comes first, to show that alpha has the length of a point.
        alpha_g1: Point::read(&key.alpha)?,
        beta_g2: Point::read(&key.beta)?,
        gamma_g2: Point::read(&key.gamma)?,
        delta_g2: Point::read(&key.delta)?,
        gamma_abc_g1: key.ic.chunks(key.alpha.len()).map(Point::read).collect::<Option<_>>()?,
    })
}
