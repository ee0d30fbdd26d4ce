//! The device that OpenVM's traits ask of an engine.

use std::sync::Arc;

use openvm_cpu_backend::CpuDevice;
use openvm_stark_backend::{
    keygen::types::MultiStarkProvingKey,
    p3_field::PrimeCharacteristicRing,
    p3_matrix::dense::RowMajorMatrix,
    proof::{BatchConstraintProof, GkrProof, StackingProof, WhirProof},
    prover::{
        stacked_pcs::{stacked_commit, StackedPcsData},
        ColMajorMatrix, DeviceDataTransporter, DeviceMultiStarkProvingKey, MultiRapProver, OpeningProver,
        ProverBackend, ProverDevice, ProvingContext, TraceCommitter,
    },
    StarkProtocolConfig,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::{Digest, F};

use crate::{packing::Stacking, service::Service, Backend, Config, Error, Result};

type PcsData = <Backend as ProverBackend>::PcsData;

/// The device of an [`Engine`](crate::Engine). It keeps keys and traces in this process's memory as OpenVM's CPU
/// device does, and commits cached traces through the service.
///
/// It refuses the steps of a proof, so that no proof is made on the CPU unnoticed.
#[derive(Clone)]
pub struct Device {
    host: CpuDevice<Config>,
    service: Option<Arc<Service>>,
}

impl Device {
    pub(crate) fn new(config: Config, service: Arc<Service>) -> Self {
        Self { host: CpuDevice::new(config), service: Some(service) }
    }

    pub(crate) fn config(&self) -> &Config {
        self.host.config()
    }

    /// Returns the device of a `Coordinator`. That begins by committing the witness, which must never be stored.
    pub(crate) fn without_service(&self) -> Self {
        Self { host: self.host.clone(), service: None }
    }

    /// Returns the data of a commitment to one cell. OpenVM wants some beside each root, but the service has the real.
    fn placeholder(&self) -> PcsData {
        let cell = ColMajorMatrix::new(vec![F::ZERO], 1);
        let (_, data) = stacked_commit(self.config().hasher(), 0, 0, 0, 0, &[&cell]).expect("one cell fits any stack");
        self.host.transport_pcs_data_to_device(&data)
    }
}

impl<TS> ProverDevice<Backend, TS> for Device {
    type Error = Error;
    type DeviceCtx = ();

    fn device_ctx(&self) -> &() {
        &()
    }
}

impl TraceCommitter<Backend> for Device {
    type Error = Error;

    /// Stores one cached trace in the service, and commits to it there. OpenVM's CPU prover cannot use the result.
    fn commit(&self, traces: &[&RowMajorMatrix<F>]) -> Result<(Digest, PcsData)> {
        let (Some(service), [trace]) = (&self.service, traces) else { return Err(Error::Stepwise) };
        Ok((service.commit(Stacking::of(self.host.params()), trace)?, self.placeholder()))
    }
}

impl<TS> MultiRapProver<Backend, TS> for Device {
    type PartialProof = (GkrProof<Config>, BatchConstraintProof<Config>);
    type Artifacts = ();
    type Error = Error;

    fn prove_rap_constraints(
        &self,
        _: &mut TS,
        _: &DeviceMultiStarkProvingKey<Backend>,
        _: &ProvingContext<Backend>,
        _: &PcsData,
    ) -> Result<(Self::PartialProof, ())> {
        Err(Error::Stepwise)
    }
}

impl<TS> OpeningProver<Backend, TS> for Device {
    type OpeningProof = (StackingProof<Config>, WhirProof<Config>);
    type OpeningPoints = ();
    type Error = Error;

    fn prove_openings(
        &self,
        _: &mut TS,
        _: &DeviceMultiStarkProvingKey<Backend>,
        _: ProvingContext<Backend>,
        _: PcsData,
        _: (),
    ) -> Result<Self::OpeningProof> {
        Err(Error::Stepwise)
    }
}

impl DeviceDataTransporter<Config, Backend> for Device {
    fn transport_pk_to_device(&self, pk: &MultiStarkProvingKey<Config>) -> DeviceMultiStarkProvingKey<Backend> {
        self.host.transport_pk_to_device(pk)
    }

    fn transport_matrix_to_device(&self, matrix: &ColMajorMatrix<F>) -> RowMajorMatrix<F> {
        self.host.transport_matrix_to_device(matrix)
    }

    fn transport_pcs_data_to_device(&self, data: &StackedPcsData<F, Digest>) -> PcsData {
        self.host.transport_pcs_data_to_device(data)
    }

    fn transport_matrix_from_device_to_host(&self, matrix: &RowMajorMatrix<F>) -> ColMajorMatrix<F> {
        self.host.transport_matrix_from_device_to_host(matrix)
    }
}
