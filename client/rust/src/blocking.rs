//! The client for code that is not async. Each method waits for the one of [`crate::Client`] with its name.

use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use crate::{
    AirTrace, Artifact, Bases, Blob, BlobProofs, BlobSetup, Bytes32, CachedTrace, Cell, CommitScheme, Element, Error,
    KzgCommitment, KzgProof, Matrix, Opening, Options, Packed, Plain, Point, PointCheck, Proof, ProvingKey, Result,
    Setup, Shared, SwirlKey, Transform, Tree, TreeOpening,
};

/// A blocking client. It has a Tokio runtime of its own, and so must not be used within another.
#[derive(Clone)]
pub struct Client {
    pub(crate) inner: crate::Client,
    pub(crate) runtime: Arc<Runtime>,
}

macro_rules! waiting {
    ($($name:ident $(<$($generic:ident: $bound:path),*>)? ($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("See [`crate::Client::", stringify!($name), "`].")]
        pub fn $name $(<$($generic: $bound),*>)? (&self, $($argument: $kind),*) -> Result<$result> {
            self.runtime.block_on(self.inner.$name($($argument),*))
        }
    )*};
}

impl Client {
    /// Creates a client, with the arguments of [`crate::Client::new`].
    pub fn new(address: &str, options: Options) -> Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(options.bulk_channel_count()?).enable_all().build();
        let runtime = runtime.map_err(|error| Error::new(tonic::Code::Internal, "", format!("no runtime: {error}")))?;
        let inner = runtime.block_on(async { crate::Client::new(address, options) })?;
        Ok(Self { inner, runtime: runtime.into() })
    }

    waiting! {
        share<T: Plain>(count: usize) -> Shared<T>;
        artifact(reference: &str) -> Artifact;
        name_artifact(reference: &str, name: &str, replace_name: bool) -> Artifact;
        delete_artifact(reference: &str) -> ();
        upload_bases<P: Point>(points: &[P]) -> Bases<P>;
        upload_bases_bytes(group: &str, points: Packed, check: PointCheck) -> Bases;
        bases<P: Point>(reference: &str) -> Bases<P>;
        bases_bytes(group: &str, reference: &str) -> Bases;
        msm<P: Point>(bases: &Bases<P>, scalars: &[P::Scalar]) -> P::Sum;
        msm_bytes(bases: &Bases, scalars: Packed) -> Vec<u8>;
        ntt<E: Element>(coefficients: &[E], coset: Option<E>) -> Vec<E>;
        inverse_ntt<E: Element>(values: &[E], coset: Option<E>) -> Vec<E>;
        ntt_bytes(field: &str, values: Packed, transform: &Transform) -> Vec<u8>;
        pairing_bytes(curve: &str, g1: Packed, g2: Packed) -> Vec<u8>;
        upload_setup<P: Point, Q: Point>(g1: &[P], g2: &[Q; 2]) -> Setup<P>;
        upload_setup_file<P: Point>(file: &[u8]) -> Setup<P>;
        setup<P: Point>(reference: &str) -> Setup<P>;
        commit<P: Point>(setup: &Setup<P>, coefficients: &[P::Scalar]) -> P;
        commit_evaluations<P: Point>(setup: &Setup<P>, values: &[P::Scalar]) -> P;
        open<P: Point>(setup: &Setup<P>, coefficients: &[P::Scalar], point: P::Scalar) -> Opening<P>;
        verify_opening<P: Point>(setup: &Setup<P>, commitment: P, opening: &Opening<P>) -> bool;
        upload_blob_setup(file: &[u8]) -> BlobSetup;
        blob_setup(reference: &str) -> BlobSetup;
        blob_to_commitment(setup: &BlobSetup, blob: &Blob) -> KzgCommitment;
        compute_kzg_proof(setup: &BlobSetup, blob: &Blob, z: &Bytes32) -> (KzgProof, Bytes32);
        compute_blob_proof(setup: &BlobSetup, blob: &Blob, commitment: &KzgCommitment) -> KzgProof;
        verify_kzg_proof(
            setup: &BlobSetup, commitment: &KzgCommitment, z: &Bytes32, y: &Bytes32, proof: &KzgProof
        ) -> bool;
        verify_blob_proof(setup: &BlobSetup, blob: &Blob, commitment: &KzgCommitment, proof: &KzgProof) -> bool;
        verify_blob_proof_batch(
            setup: &BlobSetup, blobs: &[Blob], commitments: &[KzgCommitment], proofs: &[KzgProof]
        ) -> bool;
        prove_blobs(setup: &BlobSetup, blobs: &[Blob]) -> Vec<Result<BlobProofs>>;
        compute_cells(setup: &BlobSetup, blob: &Blob) -> Vec<Cell>;
        compute_cells_and_proofs(setup: &BlobSetup, blob: &Blob) -> (Vec<Cell>, Vec<KzgProof>);
        recover_cells_and_proofs(setup: &BlobSetup, indices: &[u64], cells: &[Cell]) -> (Vec<Cell>, Vec<KzgProof>);
        verify_cell_proof_batch(
            setup: &BlobSetup, commitments: &[KzgCommitment], indices: &[u64], cells: &[Cell], proofs: &[KzgProof]
        ) -> bool;
        upload_key(zkey: &[u8]) -> ProvingKey;
        key(reference: &str) -> ProvingKey;
        prove<E: Element>(key: &ProvingKey, witness: &[E]) -> Proof;
        prove_bytes(key: &ProvingKey, witness: Packed) -> Proof;
        verify_proof(key: &ProvingKey, proof: &Proof) -> bool;
        commit_traces(scheme: &CommitScheme, traces: &[Matrix]) -> Tree;
        open_tree(tree: &Tree, indices: &[u32]) -> Vec<TreeOpening>;
        release_tree(tree: &Tree) -> ();
        upload_swirl_key(packed: &[u8]) -> SwirlKey;
        upload_cached_trace(packed: &[u8]) -> CachedTrace;
        prove_segment(key: &SwirlKey, traces: &[AirTrace]) -> Vec<u8>;
    }
}
