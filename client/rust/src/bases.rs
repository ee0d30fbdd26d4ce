//! MSM bases that the service stores.

use std::{
    marker::PhantomData,
    ops::{Bound, RangeBounds},
};

use crate::{
    buffers::range,
    call::Call,
    elements::{group, packed},
    error::present,
    v1::{self, operand::Source, Operand},
    Client, Error, Packed, Point, PointCheck, Result,
};

/// Points that the service has stored and keeps tables for, or a range of them. Without `P`, they serve calls on bytes.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Bases<P = ()> {
    id: String,
    group: String,
    offset: usize,
    length: usize,
    points: PhantomData<P>,
}

impl<P> Bases<P> {
    /// Returns the id of the whole artifact, even for a range of it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns the name of the group, such as "bn254.g1".
    pub fn group(&self) -> &str {
        &self.group
    }

    /// Returns the number of points.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Returns whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Returns a range of these bases, such as `..n`. It makes no call, and shares the artifact's tables.
    pub fn slice(&self, part: impl RangeBounds<usize>) -> Result<Self> {
        let start = match part.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match part.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.length,
        };
        if start > end || end > self.length {
            let message = format!("{start}..{end} is not a range of {} bases", self.length);
            return Err(Error::invalid("RANGE_OUT_OF_BOUNDS", message));
        }
        let (id, group) = (self.id.clone(), self.group.clone());
        Ok(Self { id, group, offset: self.offset + start, length: end - start, points: PhantomData })
    }

    pub(crate) fn operand(&self) -> Operand {
        Operand { source: Some(Source::Artifact(range(&self.id, self.offset, self.length))), ..Default::default() }
    }

    fn of(artifact: v1::Artifact) -> Self {
        Self { id: artifact.id, group: artifact.group, offset: 0, length: artifact.count as usize, points: PhantomData }
    }
}

impl Client {
    /// Checks and stores bases. If the service has them, no bytes are sent.
    pub async fn upload_bases<P: Point>(&self, points: &[P]) -> Result<Bases<P>> {
        self.store_bases(group::<P>()?, Packed::le(&packed(points)), PointCheck::Subgroup).await
    }

    /// Checks and stores bases that are given as bytes, in a group such as "bn254.g1".
    pub async fn upload_bases_bytes(&self, group: &str, points: Packed<'_>, check: PointCheck) -> Result<Bases> {
        self.store_bases(group, points, check).await
    }

    /// Looks up stored bases by name or id.
    pub async fn bases<P: Point>(&self, reference: &str) -> Result<Bases<P>> {
        self.stored_bases(group::<P>()?, reference).await
    }

    /// Looks up stored bases by name or id, for use with [`Client::msm_bytes`].
    pub async fn bases_bytes(&self, group: &str, reference: &str) -> Result<Bases> {
        self.stored_bases(group, reference).await
    }

    async fn store_bases<P>(&self, group: &str, points: Packed<'_>, check: PointCheck) -> Result<Bases<P>> {
        let (encoding, check) = (points.encoding.on_wire(), check.on_wire());
        let words = format!("bases {group} {} {}", word(encoding.as_str_name()), word(check.as_str_name()));
        let call = Call { method: "Data/UploadBases", operands: &[points], handles: &[] };
        let build = |mut operands: Vec<Operand>| v1::UploadBasesRequest {
            group: group.into(),
            points: operands.pop(),
            check: check.into(),
            placement: self.placement.clone(),
            ..Default::default()
        };
        let pick = |response: v1::UploadBasesResponse| present(response.artifact);
        self.store(&words, points.bytes, |attempt| self.send(call, &build, &pick, attempt)).await.map(Bases::of)
    }

    async fn stored_bases<P>(&self, group: &str, reference: &str) -> Result<Bases<P>> {
        let artifact = self.stored(reference).await?;
        let held = if artifact.kind() == v1::ArtifactKind::Bases { &artifact.group } else { "a key or a setup" };
        if held != group {
            return Err(Error::invalid("TYPE_MISMATCH", format!("{reference} holds {held} where {group} is needed")));
        }
        Ok(Bases::of(artifact))
    }
}

/// Returns the lower-case name of an enum value, such as "le" for "ENCODING_LE".
fn word(name: &str) -> String {
    name.rsplit('_').next().unwrap_or(name).to_lowercase()
}
