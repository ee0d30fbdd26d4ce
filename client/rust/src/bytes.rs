//! Bases, MSMs, NTTs and pairings on packed bytes.

use sha2::{Digest, Sha256};

use crate::{
    error::present,
    exchange::{range, Call},
    v1::{self, field_operation::Kind, field_outcome::Outcome, operand::Source, Operand},
    Artifact, Client, Encoding, ErrorKind, PointCheck, Result,
};

/// Field elements, scalars or points, end to end.
#[derive(Clone, Copy, Debug)]
pub struct Packed<'a> {
    pub bytes: &'a [u8],
    pub encoding: Encoding,
}

impl<'a> Packed<'a> {
    /// Canonical and little-endian.
    pub fn le(bytes: &'a [u8]) -> Self {
        Self { bytes, encoding: Encoding::Le }
    }
}

/// A forward transform of one column, in natural order and with the service's default root, unless it says otherwise.
#[derive(Clone, Debug, Default)]
pub struct Transform {
    pub inverse: bool,
    pub shape: v1::NttShape,
}

impl Client {
    /// By id or name.
    pub async fn artifact(&self, reference: &str) -> Result<Artifact> {
        let call = Call { method: "Data/GetArtifact", operands: &[], held: &[] };
        let response: v1::GetArtifactResponse =
            self.exchange(call, |_| v1::GetArtifactRequest { artifact: reference.into() }).await?;
        present(response.artifact)
    }

    /// Gives an artifact one more name. `replace` takes it from another that has it.
    pub async fn name(&self, reference: &str, name: &str, replace: bool) -> Result<Artifact> {
        let call = Call { method: "Data/NameArtifact", operands: &[], held: &[] };
        let request = v1::NameArtifactRequest { artifact: reference.into(), name: name.into(), replace_name: replace };
        present(self.exchange::<_, v1::NameArtifactResponse>(call, |_| request.clone()).await?.artifact)
    }

    /// Checks and stores bases of a group such as "bn254.g1". If the service has them, no bytes are sent.
    pub async fn upload_bytes(&self, group: &str, points: Packed<'_>, check: PointCheck) -> Result<Artifact> {
        let (encoding, checked) = (word(points.encoding.as_str_name(), "le"), word(check.as_str_name(), "subgroup"));
        if let Some(known) = self.find(&format!("bases {group} {encoding} {checked}"), points.bytes).await? {
            return Ok(known);
        }
        let call = Call { method: "Data/UploadBases", operands: &[points], held: &[] };
        let build = |mut operands: Vec<Operand>| v1::UploadBasesRequest {
            group: group.into(),
            content: operands.pop(),
            check: check.into(),
            placement: self.placement.clone(),
            ..Default::default()
        };
        present(self.exchange::<_, v1::UploadBasesResponse>(call, build).await?.artifact)
    }

    /// Over as many of the first bases as there are 32-byte scalars. The point comes little-endian.
    pub async fn msm_bytes(&self, bases: &Artifact, scalars: Packed<'_>) -> Result<Vec<u8>> {
        let call = Call { method: "Msm/Multiply", operands: &[scalars], held: &[&bases.id] };
        let build = |mut operands: Vec<Operand>| v1::MultiplyRequest {
            group: bases.group.clone(),
            bases: Some(Operand {
                source: Some(Source::Artifact(range(&bases.id, 0, scalars.bytes.len() / 32))),
                encoding: 0,
            }),
            scalars: Some(v1::Scalars { values: operands.pop(), width_bytes: 32 }),
            placement: self.placement.clone(),
            ..Default::default()
        };
        Ok(self.exchange::<_, v1::MultiplyResponse>(call, build).await?.point)
    }

    /// The result comes in the encoding of the values, each of which has `element_bytes`.
    pub async fn ntt_bytes(
        &self,
        field: &str,
        values: Packed<'_>,
        element_bytes: usize,
        transform: &Transform,
    ) -> Result<Vec<u8>> {
        let call = Call { method: "FieldOps/Compute", operands: &[values], held: &[] };
        let build = |mut operands: Vec<Operand>| {
            let ntt = v1::field_operation::Ntt {
                values: operands.pop(),
                shape: Some(transform.shape.clone()),
                inverse: transform.inverse,
            };
            let output = Some(v1::Output { encoding: values.encoding.into(), destination: None });
            let operations = vec![v1::FieldOperation { output, kind: Some(Kind::Ntt(ntt)) }];
            v1::ComputeRequest { field: field.into(), operations, placement: self.placement.clone() }
        };
        let result = |mut response: v1::ComputeResponse| match present(present(response.outcomes.pop())?.outcome)? {
            Outcome::Result(result) => Ok(result),
            Outcome::Error(error) => Err(error.into()),
        };
        self.compute(call, build, result, element_bytes).await
    }

    /// The product of the pairings on a curve such as "bn254", as twelve little-endian elements.
    pub async fn pairing_bytes(&self, curve: &str, g1: Packed<'_>, g2: Packed<'_>) -> Result<Vec<u8>> {
        let call = Call { method: "Pairing/MultiplyPairings", operands: &[g2, g1], held: &[] };
        let build = |mut operands: Vec<Operand>| v1::MultiplyPairingsRequest {
            pairs: Some(v1::Pairs { curve: curve.into(), g1: operands.pop(), g2: operands.pop(), check: 0 }),
            placement: self.placement.clone(),
            ..Default::default()
        };
        Ok(self.exchange::<_, v1::MultiplyPairingsResponse>(call, build).await?.product)
    }

    /// `words` say what the content is; see Artifact.id in data.proto.
    pub(crate) async fn find(&self, words: &str, content: &[u8]) -> Result<Option<Artifact>> {
        let digest = Sha256::new().chain_update(format!("proofmill {words}\n")).chain_update(content).finalize();
        match self.artifact(&format!("sha256:{digest:x}")).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }
}

/// "ENCODING_LE" is "le".
fn word(name: &str, default: &str) -> String {
    name.rsplit('_').next().unwrap_or(name).to_lowercase().replace("unspecified", default)
}
