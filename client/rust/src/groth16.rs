//! Groth16 on keys that the service stores, with proofs as bytes.

use crate::{
    artifacts::{pieces, GROTH16_PACKED_KEY},
    call::{verdict, Call},
    elements::in_place,
    error::present,
    v1::{self, proof_outcome::Outcome, verify_request::Verifier, Operand},
    Client, Element, Error, Packed, Result,
};

/// A Groth16 proving key that the service has stored.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct ProvingKey {
    pub id: String,
    pub curve: String,
    /// The number of signals in a witness, counting the constant 1.
    pub signal_count: usize,
    pub public_signal_count: usize,
    pub domain_size: usize,
}

/// A Groth16 proof and its public signals, canonical and little-endian. Build it with `..Default::default()`.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Proof {
    /// The point A, in G1.
    pub a: Vec<u8>,
    /// The point B, in G2.
    pub b: Vec<u8>,
    /// The point C, in G1.
    pub c: Vec<u8>,
    /// The public signals, as elements of the scalar field that lie end to end.
    pub public_signals: Vec<u8>,
}

impl ProvingKey {
    pub(crate) fn of(artifact: v1::Artifact) -> Self {
        Self {
            signal_count: artifact.signal_count() as usize,
            public_signal_count: artifact.public_signal_count() as usize,
            domain_size: artifact.count as usize,
            id: artifact.id,
            curve: artifact.group,
        }
    }
}

impl Client {
    /// Checks and stores the content of a .zkey file. If the service has it, no bytes are sent.
    pub async fn upload_key(&self, zkey: &[u8]) -> Result<ProvingKey> {
        let head = &v1::UploadKeyRequest { placement: self.placement.clone(), ..Default::default() };
        let upload = |attempt| async move {
            let messages = pieces(zkey).map(|(data, last)| v1::UploadKeyRequest { data, last, ..head.clone() });
            let response: v1::UploadKeyResponse =
                self.stream(&self.bulk_channels[0], "Groth16/UploadKey", messages, attempt).await?;
            present(response.artifact)
        };
        self.store("groth16_key zkey", zkey, upload).await.map(ProvingKey::of)
    }

    /// Looks up a stored key by name or id.
    pub async fn key(&self, reference: &str) -> Result<ProvingKey> {
        let artifact = self.stored(reference).await?;
        if artifact.kind() != v1::ArtifactKind::Groth16Key && artifact.kind_name != GROTH16_PACKED_KEY {
            return Err(Error::invalid("TYPE_MISMATCH", format!("{reference} is not a Groth16 key")));
        }
        Ok(ProvingKey::of(artifact))
    }

    /// Makes a proof from every signal's value, with the constant 1 first. The service has verified the proof.
    pub async fn prove<E: Element>(&self, key: &ProvingKey, witness: &[E]) -> Result<Proof> {
        self.prove_bytes(key, in_place(witness)).await
    }

    /// Makes a proof from a witness that is given as packed bytes.
    pub async fn prove_bytes(&self, key: &ProvingKey, witness: Packed<'_>) -> Result<Proof> {
        let call = Call { method: "Groth16/Prove", operands: &[witness], handles: &[&key.id] };
        let build = |mut operands: Vec<Operand>| v1::ProveRequest {
            key: key.id.clone(),
            witnesses: vec![v1::Witness { values: operands.pop(), ..Default::default() }],
            placement: self.placement.clone(),
        };
        let pick = |mut response: v1::ProveResponse| match present(present(response.outcomes.pop())?.outcome)? {
            Outcome::Proof(v1::Proof { a, b, c, public_signals }) => Ok(Proof { a, b, c, public_signals }),
            Outcome::Error(error) => Err(Error::of_item(error)),
        };
        self.invoke(call, build, pick).await
    }

    /// Returns whether a proof is valid. A point outside its group, or a signal past the modulus, makes it invalid.
    pub async fn verify_proof(&self, key: &ProvingKey, proof: &Proof) -> Result<bool> {
        let Proof { a, b, c, public_signals } = proof.clone();
        let request = v1::VerifyRequest {
            verifier: Some(Verifier::Key(key.id.clone())),
            proofs: vec![v1::Proof { a, b, c, public_signals }],
            placement: self.placement.clone(),
        };
        let call = Call { method: "Groth16/Verify", operands: &[], handles: &[] };
        self.invoke(call, |_| request.clone(), |response: v1::VerifyResponse| verdict(response.outcomes)).await
    }
}
