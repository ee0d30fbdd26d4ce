//! This module has the key for code that is not async.

use std::{fmt, future::Future};

use super::{
    ark::groth16::{Proof, ProvingKey, VerifyingKey},
    relations::ConstraintSynthesizer,
    terms::Row,
    Curve, Error,
};
use crate::blocking::Client;

/// A `Key` is a [`super::Key`] of the blocking client. Each method waits for the one with its name.
#[derive(Clone)]
pub struct Key<E: Curve> {
    inner: super::Key<E>,
    client: Client,
}

impl<E: Curve> Key<E> {
    /// See [`super::Key::upload`].
    pub fn upload(
        client: &Client,
        key: &ProvingKey<E>,
        circuit: impl ConstraintSynthesizer<E::ScalarField>,
    ) -> Result<Self, Error> {
        Self::awaited(client, super::Key::upload(&client.inner, key, circuit))
    }

    /// See [`super::Key::upload_matrices`].
    pub fn upload_matrices(
        client: &Client,
        key: &ProvingKey<E>,
        a: &[Row<E::ScalarField>],
        b: &[Row<E::ScalarField>],
    ) -> Result<Self, Error> {
        Self::awaited(client, super::Key::upload_matrices(&client.inner, key, a, b))
    }

    /// See [`super::Key::open`].
    pub fn open(client: &Client, reference: &str) -> Result<Self, Error> {
        Self::awaited(client, super::Key::open(&client.inner, reference))
    }

    /// See [`super::Key::id`].
    pub fn id(&self) -> &str {
        self.inner.id()
    }

    /// See [`super::Key::verifying_key`].
    pub fn verifying_key(&self) -> &VerifyingKey<E> {
        self.inner.verifying_key()
    }

    /// See [`super::Key::prove`].
    pub fn prove(&self, circuit: impl ConstraintSynthesizer<E::ScalarField>) -> Result<Proof<E>, Error> {
        self.client.runtime.block_on(self.inner.prove(circuit))
    }

    /// See [`super::Key::prove_assignment`].
    pub fn prove_assignment(&self, assignment: &[E::ScalarField]) -> Result<Proof<E>, Error> {
        self.client.runtime.block_on(self.inner.prove_assignment(assignment))
    }

    fn awaited(client: &Client, key: impl Future<Output = Result<super::Key<E>, Error>>) -> Result<Self, Error> {
        Ok(Self { inner: client.runtime.block_on(key)?, client: client.clone() })
    }
}

impl<E: Curve> fmt::Debug for Key<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.inner.fmt(formatter)
    }
}
