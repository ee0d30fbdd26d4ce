//! Artifacts: the bases, keys and setups in the service's store.

use std::{
    future::Future,
    iter,
    sync::atomic::{AtomicBool, Ordering},
};

use sha2::{Digest, Sha256};

use crate::{buffers::chunk_bytes, error::present, retries::Attempt, v1, Client, ErrorKind, Result};

/// The service's name for the kind [`ArtifactKind::Groth16PackedKey`].
pub(crate) const GROTH16_PACKED_KEY: &str = "groth16_packed_key";

/// Immutable data in the service's store.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Artifact {
    pub id: String,
    pub names: Vec<String>,
    pub kind: ArtifactKind,
    /// The group of the bases or, for a Groth16 key or a KZG setup, its curve.
    pub group: String,
    /// The number of points, the size of a Groth16 key's domain, or the length of a KZG setup's longest polynomial.
    pub count: u64,
    pub size_bytes: u64,
    /// The device memory that it takes, which is zero while it is not loaded.
    pub device_bytes: u64,
    pub table_bytes: u64,
}

/// What an artifact holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum ArtifactKind {
    Bases,
    Groth16Key,
    /// A Groth16 key of arkworks or gnark, with its circuit.
    Groth16PackedKey,
    KzgSetup,
    /// A kind that is newer than this client.
    Unknown,
}

impl Artifact {
    fn of(message: v1::Artifact) -> Self {
        let kind = match message.kind() {
            v1::ArtifactKind::Bases => ArtifactKind::Bases,
            v1::ArtifactKind::Groth16Key => ArtifactKind::Groth16Key,
            v1::ArtifactKind::KzgSetup => ArtifactKind::KzgSetup,
            v1::ArtifactKind::Other if message.kind_name == GROTH16_PACKED_KEY => ArtifactKind::Groth16PackedKey,
            v1::ArtifactKind::Unspecified | v1::ArtifactKind::Other => ArtifactKind::Unknown,
        };
        let v1::Artifact { id, names, group, count, size_bytes, device_bytes, table_bytes, .. } = message;
        Self { id, names, kind, group, count, size_bytes, device_bytes, table_bytes }
    }
}

impl Client {
    /// Looks up an artifact by id or name.
    pub async fn artifact(&self, reference: &str) -> Result<Artifact> {
        self.stored(reference).await.map(Artifact::of)
    }

    /// Gives an artifact one more name. `replace_name` takes it from another that has it.
    pub async fn name_artifact(&self, reference: &str, name: &str, replace_name: bool) -> Result<Artifact> {
        let request = v1::NameArtifactRequest { artifact: reference.into(), name: name.into(), replace_name };
        let response: v1::NameArtifactResponse =
            self.with_retries(&[], |attempt| self.call("Data/NameArtifact", request.clone(), attempt)).await?;
        present(response.artifact).map(Artifact::of)
    }

    /// Deletes an artifact and all its names. Calls that are using it finish.
    pub async fn delete_artifact(&self, reference: &str) -> Result<()> {
        let may_be_done = &AtomicBool::new(false);
        self.with_retries(&[], |attempt| async move {
            let request = v1::DeleteArtifactRequest { artifact: reference.into() };
            match self.call::<_, v1::DeleteArtifactResponse>("Data/DeleteArtifact", request, attempt).await {
                Ok(_) => Ok(()),
                Err(error) if error.kind == ErrorKind::NotFound && may_be_done.load(Ordering::Relaxed) => Ok(()),
                Err(error) => {
                    // A try whose answer was lost may have deleted it.
                    may_be_done.fetch_or(error.is_cut_off(), Ordering::Relaxed);
                    Err(error)
                }
            }
        })
        .await
    }

    pub(crate) async fn stored(&self, reference: &str) -> Result<v1::Artifact> {
        self.with_retries(&[], |attempt| self.look_up(reference, attempt)).await
    }

    /// Uploads only what the service lacks. `words` say what the content is; see Artifact.id in data.proto.
    pub(crate) async fn store<F>(
        &self,
        words: &str,
        content: &[u8],
        upload: impl Fn(Attempt) -> F,
    ) -> Result<v1::Artifact>
    where
        F: Future<Output = Result<v1::Artifact>>,
    {
        let digest = Sha256::new().chain_update(format!("proofmill {words}\n")).chain_update(content).finalize();
        let (id, upload) = (&format!("sha256:{digest:x}"), &upload);
        self.with_retries(&[], |attempt| async move {
            match self.look_up(id, attempt).await {
                Err(error) if error.kind == ErrorKind::NotFound => upload(attempt).await,
                found => found,
            }
        })
        .await
    }

    /// Stores content of any kind, unless the service has it. `params` come in the order in which its id hashes them.
    pub(crate) async fn store_kind(&self, kind: &str, params: &[(&str, &str)], content: &[u8]) -> Result<v1::Artifact> {
        let words = params.iter().fold(kind.to_owned(), |words, (_, value)| words + " " + value);
        let head = &v1::UploadArtifactRequest {
            kind: kind.into(),
            params: params.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            placement: self.placement.clone(),
            size_bytes: content.len() as u64,
            ..Default::default()
        };
        let upload = |attempt| async move {
            let messages = pieces(content).map(|(data, last)| v1::UploadArtifactRequest { data, last, ..head.clone() });
            let response: v1::UploadArtifactResponse =
                self.stream(&self.bulk_channels[0], "Data/UploadArtifact", messages, attempt).await?;
            present(response.artifact)
        };
        self.store(&words, content, upload).await
    }

    async fn look_up(&self, reference: &str, attempt: Attempt) -> Result<v1::Artifact> {
        let request = v1::GetArtifactRequest { artifact: reference.into() };
        present(self.call::<_, v1::GetArtifactResponse>("Data/GetArtifact", request, attempt).await?.artifact)
    }
}

/// Cuts content into the data of an upload's messages, each with whether it is the last. That one is empty.
pub(crate) fn pieces(content: &[u8]) -> impl Iterator<Item = (Vec<u8>, bool)> + '_ {
    let mut chunks = content.chunks(chunk_bytes(content.len()));
    // The compiler cannot prove a future to be `Send` if it holds a closure that takes a reference, as `map` would.
    iter::from_fn(move || Some((chunks.next()?.to_vec(), false))).chain([(vec![], true)])
}
