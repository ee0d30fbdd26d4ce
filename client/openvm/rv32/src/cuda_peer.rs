//! OpenVM's own CUDA prover, given the traces that the CPU has made.

use openvm_cuda_backend::{
    data_transporter::transport_matrix_h2d_row, BabyBearPoseidon2GpuEngine as GpuEngine, GpuBackend,
};
use openvm_stark_backend::{
    keygen::types::MultiStarkProvingKey,
    prover::{
        AirProvingContext, CommittedTraceData, DeviceDataTransporter, DeviceMultiStarkProvingKey, ProvingContext,
        TraceCommitter,
    },
    StarkEngine,
};
use proofmill_openvm::{Backend, Config};

use crate::{compare::timed, Result};

pub struct Peer {
    engine: GpuEngine,
    pk: DeviceMultiStarkProvingKey<GpuBackend>,
}

impl Peer {
    pub fn new(pk: &MultiStarkProvingKey<Config>) -> Self {
        let engine = GpuEngine::new(pk.params.clone());
        Self { pk: engine.device().transport_pk_to_device(pk), engine }
    }

    /// Returns the milliseconds of a proof whose traces are already on the card. It is verified afterwards.
    pub fn time(&self, segment: &ProvingContext<Backend>) -> Result<f64> {
        let traces = segment.per_trace.iter().map(|(air, trace)| Ok((*air, self.on_the_card(trace)?)));
        let resident = ProvingContext::new(traces.collect::<Result<_>>()?);
        let (proof, took) = timed(|| self.engine.prove(&self.pk, resident));
        self.engine.verify(&self.pk.get_vk(), &proof?)?;
        Ok(took)
    }

    fn on_the_card(&self, trace: &AirProvingContext<Backend>) -> Result<AirProvingContext<GpuBackend>> {
        let device = self.engine.device();
        let mut cached_mains = Vec::new();
        for cached in &trace.cached_mains {
            let trace = transport_matrix_h2d_row(&cached.trace, &device.device_ctx)?;
            let (commitment, data) = TraceCommitter::<GpuBackend>::commit(device, &[&trace])?;
            cached_mains.push(CommittedTraceData { commitment, trace, data: data.into() });
        }
        let common_main = transport_matrix_h2d_row(&trace.common_main, &device.device_ctx)?;
        Ok(AirProvingContext { cached_mains, common_main, public_values: trace.public_values.clone() })
    }
}
