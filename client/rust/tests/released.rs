//! Every public name, used as a caller may use it. This file must always compile: add to it, and change nothing.

#![allow(dead_code)]

use std::{collections::BTreeMap, fmt::Debug, future::Future, time::Duration};

use ark_bn254::{Bn254, G1Affine, G2Affine};
use ark_ec::pairing::PairingOutput;
use proofmill::{
    blocking, Artifact, ArtifactKind, Bases, Client, CommitScheme, Element, Encoding, Error, ErrorKind, Matrix, OpenVm,
    Opening, Options, Packed, Plonky3, Point, PointCheck, Proof, ProvingKey, Result, SchemeKind, Setup, Tls, Transform,
    Tree, TreeOpening,
};

/// A value of exactly this type, so that no argument's type is left to inference.
fn any<T>() -> T {
    unreachable!("nothing here is run")
}

/// A caller may hand any call to another thread.
fn awaited<T>(_: impl Future<Output = T> + Send) -> T {
    any()
}

/// Each method of both clients.
macro_rules! methods {
    ($($name:ident $(<$($generic:ty),*>)? ($($argument:ty),*) -> $result:ty;)*) => {$(
        let _: Result<$result> = any::<&blocking::Client>().$name $(::<$($generic),*>)? ($(any::<$argument>()),*);
        let _: Result<$result> = awaited(any::<&Client>().$name $(::<$($generic),*>)? ($(any::<$argument>()),*));
    )*};
}

macro_rules! fields {
    ($($kind:ty { $($field:ident: $value:ty),* })*) => {$($(
        let _: $value = any::<$kind>().$field;
    )*)*};
}

macro_rules! implement {
    ($($($kind:ty),*: [$($bounds:tt)*];)*) => {$({
        fn require<T: Send + Sync + $($bounds)*>() {}
        $(require::<$kind>();)*
    })*};
}

fn clients<E: Element, P: Point, Q: Point>() {
    let _: fn(&str, Options) -> Result<Client> = Client::new;
    let _: fn(&str, Options) -> Result<blocking::Client> = blocking::Client::new;
    methods! {
        artifact(&str) -> Artifact;
        name_artifact(&str, &str, bool) -> Artifact;
        delete_artifact(&str) -> ();
        upload_bases<P>(&[P]) -> Bases<P>;
        upload_bases_bytes(&str, Packed, PointCheck) -> Bases;
        bases<P>(&str) -> Bases<P>;
        bases_bytes(&str, &str) -> Bases;
        msm<P>(&Bases<P>, &[P::Scalar]) -> P::Sum;
        msm_bytes(&Bases, Packed) -> Vec<u8>;
        ntt<E>(&[E], Option<E>) -> Vec<E>;
        inverse_ntt<E>(&[E], Option<E>) -> Vec<E>;
        ntt_bytes(&str, Packed, &Transform) -> Vec<u8>;
        pairing_bytes(&str, Packed, Packed) -> Vec<u8>;
        multi_pairing<Bn254>(&[G1Affine], &[G2Affine]) -> PairingOutput<Bn254>;
        upload_setup<P, Q>(&[P], &[Q; 2]) -> Setup<P>;
        upload_setup_file<P>(&[u8]) -> Setup<P>;
        setup<P>(&str) -> Setup<P>;
        commit<P>(&Setup<P>, &[P::Scalar]) -> P;
        commit_evaluations<P>(&Setup<P>, &[P::Scalar]) -> P;
        open<P>(&Setup<P>, &[P::Scalar], P::Scalar) -> Opening<P>;
        verify_opening<P>(&Setup<P>, P, &Opening<P>) -> bool;
        upload_key(&[u8]) -> ProvingKey;
        key(&str) -> ProvingKey;
        prove<E>(&ProvingKey, &[E]) -> Proof;
        prove_bytes(&ProvingKey, Packed) -> Proof;
        verify_proof(&ProvingKey, &Proof) -> bool;
        commit_traces(&CommitScheme, &[Matrix]) -> Tree;
        open_tree(&Tree, &[u32]) -> Vec<TreeOpening>;
        release_tree(&Tree) -> ();
    }
}

fn operands<E: Element, P: Point>(bases: &Bases<P>, bytes: &[u8]) {
    let _: (&str, &str, usize, bool) = (bases.id(), bases.group(), bases.len(), bases.is_empty());
    let _: [Result<Bases<P>>; 2] = [bases.slice(1..), bases.slice(..=2)];
    let _: [Packed; 2] = [Packed::new(bytes, Encoding::Be), Packed::le(bytes)];
    let _: [Option<&'static str>; 2] = [E::field(), P::group()];
    let _ = Opening::<P> { point: any::<P::Scalar>(), value: any::<P::Scalar>(), proof: any::<P>() };
}

fn structs() {
    let _: fn(&Error) -> Option<&str> = Error::field;
    let _: fn(&Error) -> Option<u64> = Error::item;
    fields! {
        Artifact { id: String, names: Vec<String>, kind: ArtifactKind, group: String, count: u64 }
        Artifact { size_bytes: u64, device_bytes: u64, table_bytes: u64 }
        CommitScheme { hash: String, kind: SchemeKind, cache_stacked_matrix: bool, cache_rs_code_matrix: bool }
        Error { kind: ErrorKind, reason: String, message: String, index: Option<u64> }
        Error { retry_after: Option<Duration>, metadata: BTreeMap<String, String> }
        Matrix { cells: &[u32], width: u32, column_major: bool, encoding: Encoding }
        OpenVm { preset: Option<String>, l_skip: Option<u32>, n_stack: Option<u32> }
        OpenVm { log_blowup: Option<u32>, k_whir: Option<u32> }
        Options { token: Option<String>, tls: Option<Tls>, timeout: Option<Duration>, affinity: Option<String> }
        Options { device: Option<String>, connections: usize, retry_for: Duration }
        Plonky3 { log_blowup: u32, shifts: Vec<u32> }
        Proof { a: Vec<u8>, b: Vec<u8>, c: Vec<u8>, public_signals: Vec<u8> }
        ProvingKey { id: String, curve: String, signal_count: usize, public_signal_count: usize, domain_size: usize }
        Setup<G1Affine> { id: String, curve: String, max_length: usize }
        Tls { ca: Option<Vec<u8>>, identity: Option<(Vec<u8>, Vec<u8>)>, server_name: Option<String> }
        Transform { inverse: bool, root: Option<Vec<u8>>, coset: Option<Vec<u8>>, columns: Option<u32> }
        Transform { bit_reversed_input: bool, bit_reversed_output: bool }
        Tree { handle: String, root: [u32; 8], depth: u32 }
        Tree { trace_shapes: Vec<(u32, u32)>, codeword_shapes: Vec<(u32, u32)> }
        TreeOpening { rows: Vec<Vec<u32>>, path: Vec<[u32; 8]> }
    }
    // One private field would end this way of building them.
    let _ = (CommitScheme { ..any() }, Matrix { ..any() }, OpenVm { ..any() }, Options { ..any() });
    let _ = (Plonky3 { ..any() }, Proof { ..any() }, Tls { ..any() }, Transform { ..any() });
}

fn enums() {
    use ErrorKind::*;
    let _ = [InvalidInput, UnsatisfiedWitness, NotFound, HandleLost, Unauthenticated, PermissionDenied];
    let _ = [ResourceExhausted, DeadlineExceeded, Cancelled, Unavailable, Internal];
    let _ = [ArtifactKind::Bases, ArtifactKind::Groth16Key, ArtifactKind::KzgSetup, ArtifactKind::Unknown];
    let _ = [Encoding::Le, Encoding::Be, Encoding::Montgomery, Encoding::Ethereum, Encoding::Zcash];
    let _ = [PointCheck::Subgroup, PointCheck::Curve, PointCheck::None];
    let _ = [SchemeKind::MerkleTree, SchemeKind::OpenVm(any::<OpenVm>()), SchemeKind::Plonky3(any::<Plonky3>())];
}

fn traits() {
    implement! {
        Client, blocking::Client: [Clone];
        Options, Tls: [Clone + Default];
        Error: [Clone + std::error::Error];
        Setup<G1Affine>, Tree: [Clone + Debug];
        Artifact, Bases, ProvingKey, TreeOpening: [Clone + Debug + Eq];
        CommitScheme, OpenVm, Plonky3, SchemeKind, Transform: [Clone + Debug + Default];
        Proof: [Clone + Debug + Default + Eq];
        Packed: [Copy + Debug];
        Matrix: [Copy + Debug + Default];
        ArtifactKind, ErrorKind, Opening<G1Affine>: [Copy + Debug + Eq];
        Encoding, PointCheck: [Copy + Debug + Default + Eq];
    }
}

fn swirl() {
    use proofmill::{AirTrace, CachedTrace, SwirlKey};
    methods! {
        upload_swirl_key(&[u8]) -> SwirlKey;
        upload_cached_trace(&[u8]) -> CachedTrace;
        prove_segment(&SwirlKey, &[AirTrace]) -> Vec<u8>;
    }
    fields! {
        AirTrace { air: u32, common: Matrix, cached: Vec<CachedTrace>, public_values: Vec<u32> }
        CachedTrace { id: String, root: [u32; 8] }
        SwirlKey { id: String }
    }
    implement! {
        AirTrace: [Clone + Debug + Default];
        CachedTrace, SwirlKey: [Clone + Debug + Eq];
    }
    let _ = AirTrace { ..any() };
}

fn blobs() {
    use proofmill::{Blob, BlobProofs, BlobSetup, Bytes32, Cell, KzgCommitment, KzgProof, CELLS_PER_BLOB};
    let _: ([u8; 131_072], [u8; 2048], [u8; 32]) = any::<(Blob, Cell, Bytes32)>();
    let _: ([u8; 48], [u8; 48], [(); 128]) = any::<(KzgCommitment, KzgProof, [(); CELLS_PER_BLOB])>();
    methods! {
        upload_blob_setup(&[u8]) -> BlobSetup;
        blob_setup(&str) -> BlobSetup;
        blob_to_commitment(&BlobSetup, &Blob) -> KzgCommitment;
        compute_kzg_proof(&BlobSetup, &Blob, &Bytes32) -> (KzgProof, Bytes32);
        compute_blob_proof(&BlobSetup, &Blob, &KzgCommitment) -> KzgProof;
        verify_kzg_proof(&BlobSetup, &KzgCommitment, &Bytes32, &Bytes32, &KzgProof) -> bool;
        verify_blob_proof(&BlobSetup, &Blob, &KzgCommitment, &KzgProof) -> bool;
        verify_blob_proof_batch(&BlobSetup, &[Blob], &[KzgCommitment], &[KzgProof]) -> bool;
        prove_blobs(&BlobSetup, &[Blob]) -> Vec<Result<BlobProofs>>;
        compute_cells(&BlobSetup, &Blob) -> Vec<Cell>;
        compute_cells_and_proofs(&BlobSetup, &Blob) -> (Vec<Cell>, Vec<KzgProof>);
        recover_cells_and_proofs(&BlobSetup, &[u64], &[Cell]) -> (Vec<Cell>, Vec<KzgProof>);
        verify_cell_proof_batch(&BlobSetup, &[KzgCommitment], &[u64], &[Cell], &[KzgProof]) -> bool;
    }
    fields! {
        BlobProofs { commitment: KzgCommitment, versioned_hash: Bytes32, proofs: Vec<KzgProof> }
        BlobSetup { id: String }
    }
    implement! {
        BlobProofs, BlobSetup: [Clone + Debug + Eq];
    }
}

fn shared_memory<E: Element>() {
    use proofmill::{Blob, Plain, Shared};
    fn of<T: Plain + Debug>(mut shared: Shared<T>) {
        let _: bool = shared.is_shared();
        let _: &mut [T] = &mut shared;
        let _: &[T] = &shared;
        implement! {
            Shared<u8>: [Debug];
        }
    }
    methods! {
        share<E>(usize) -> Shared<E>;
        share<u8>(usize) -> Shared<u8>;
        share<u32>(usize) -> Shared<u32>;
        share<Blob>(usize) -> Shared<Blob>;
    }
}

macro_rules! ark_groth16 {
    ($version:ident: $curve:ty, $scalar:ty, $groth16:ident, $relations:ident::$system:ident) => {
        fn $version() {
            use proofmill::$version::groth16::{self, assignment_of, Curve, Error, Key};
            use $groth16::{Proof, ProvingKey, VerifyingKey};
            use $relations::$system::{ConstraintSynthesizer, SynthesisError};

            fn keys<E: Curve, C: ConstraintSynthesizer<E::ScalarField> + Send>(rows: &[Vec<(E::ScalarField, usize)>]) {
                type Waiting<E> = groth16::blocking::Key<E>;
                let (client, waiting, local) = any::<(&Client, &blocking::Client, &ProvingKey<E>)>();
                let _: [Result<Key<E>, Error>; 3] = [
                    awaited(Key::upload(client, local, any::<C>())),
                    awaited(Key::upload_matrices(client, local, rows, rows)),
                    awaited(Key::open(client, any::<&str>())),
                ];
                let _: [Result<Waiting<E>, Error>; 3] = [
                    Waiting::upload(waiting, local, any::<C>()),
                    Waiting::upload_matrices(waiting, local, rows, rows),
                    Waiting::open(waiting, any::<&str>()),
                ];
                let (key, waiting, assignment) = any::<(Key<E>, Waiting<E>, &[E::ScalarField])>();
                let _: [(&str, &VerifyingKey<E>); 2] =
                    [(key.id(), key.verifying_key()), (waiting.id(), waiting.verifying_key())];
                let _: [Result<Proof<E>, Error>; 4] = [
                    awaited(key.prove(any::<C>())),
                    awaited(key.prove_assignment(assignment)),
                    waiting.prove(any::<C>()),
                    waiting.prove_assignment(assignment),
                ];
                let _: Result<Vec<E::ScalarField>, SynthesisError> = assignment_of(any::<C>());
            }

            let _: [Error; 2] = match any() {
                Error::Synthesis(error) => [Error::Synthesis(error), any::<SynthesisError>().into()],
                Error::Proofmill(error) => [Error::Proofmill(error), any::<proofmill::Error>().into()],
            };
            let _ = ArtifactKind::Groth16PackedKey;
            implement! {
                Key<$curve>, groth16::blocking::Key<$curve>: [Clone + Debug];
                Error: [Clone + std::error::Error];
                $scalar: [Element];
            }
        }
    };
}

ark_groth16!(ark05: Bn254, ark_bn254::Fr, ark_groth16, ark_relations::r1cs);
ark_groth16!(ark06: ark_bn254_06::Bn254, ark_bn254_06::Fr, ark_groth16_06, ark_relations_06::gr1cs);

fn arkworks_06() {
    use ark_bn254_06::{Bn254, G1Affine, G2Affine};
    methods! {
        multi_pairing_06<Bn254>(&[G1Affine], &[G2Affine]) -> ark_ec_06::pairing::PairingOutput<Bn254>;
    }
}
