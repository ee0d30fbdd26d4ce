//! Groth16 for circom's circuits.

use crate::{
    error::present,
    exchange::{chunk_bytes, Call},
    typed::in_place,
    v1::{self, proof_outcome, verdict_outcome, verify_request::Verifier, Operand},
    Artifact, Client, Element, Packed, Result,
};

impl Client {
    /// Checks and stores the content of a .zkey file. If the service has it, no bytes are sent.
    pub async fn upload_key(&self, zkey: &[u8]) -> Result<Artifact> {
        if let Some(known) = self.find("groth16_key zkey", zkey).await? {
            return Ok(known);
        }
        let message = |data: &[u8], last| v1::UploadKeyRequest {
            data: data.into(),
            last,
            placement: self.placement.clone(),
            ..Default::default()
        };
        let messages =
            || zkey.chunks(chunk_bytes(zkey.len())).map(|data| message(data, false)).chain([message(&[], true)]);
        let upload = |attempt| self.stream(&self.lanes[0], "Groth16/UploadKey", messages(), attempt);
        present(self.persist::<v1::UploadKeyResponse, _>(&[], upload).await?.artifact)
    }

    /// From every signal's value, the constant 1 first. The service has verified the proof.
    pub async fn prove<E: Element>(&self, key: &Artifact, witness: &[E]) -> Result<v1::Proof> {
        self.prove_bytes(key, in_place(witness)).await
    }

    pub async fn prove_bytes(&self, key: &Artifact, witness: Packed<'_>) -> Result<v1::Proof> {
        let call = Call { method: "Groth16/Prove", operands: &[witness], held: &[&key.id] };
        let build = |mut operands: Vec<Operand>| v1::ProveRequest {
            key: key.id.clone(),
            witnesses: vec![v1::Witness { values: operands.pop(), small_values: None }],
            placement: self.placement.clone(),
        };
        let mut response: v1::ProveResponse = self.exchange(call, build).await?;
        match present(present(response.outcomes.pop())?.outcome)? {
            proof_outcome::Outcome::Proof(proof) => Ok(proof),
            proof_outcome::Outcome::Error(error) => Err(error.into()),
        }
    }

    pub async fn verify(&self, key: &Artifact, proof: &v1::Proof) -> Result<bool> {
        let verifier = Some(Verifier::Key(key.id.clone()));
        let request = v1::VerifyRequest { verifier, proofs: vec![proof.clone()], placement: self.placement.clone() };
        let call = Call { method: "Groth16/Verify", operands: &[], held: &[] };
        let mut response: v1::VerifyResponse = self.exchange(call, |_| request.clone()).await?;
        match present(present(response.outcomes.pop())?.outcome)? {
            verdict_outcome::Outcome::Valid(valid) => Ok(valid),
            verdict_outcome::Outcome::Error(error) => Err(error.into()),
        }
    }
}
