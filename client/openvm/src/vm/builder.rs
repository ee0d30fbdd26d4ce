//! The wrapper that lets OpenVM's builders for the CPU build for this engine.

use openvm_circuit::arch::{AirInventory, ChipInventoryError, VmBuilder, VmChipComplex};
use openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2CpuEngine as CpuEngine;

use crate::{Backend, Config, Engine};

/// A builder for the CPU engine, such as `Rv32ImCpuBuilder`, made into one for [`Engine`].
///
/// The chips are the same for both, but OpenVM's builders accept only an engine that has OpenVM's own device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Builder<VB>(pub VB);

impl<VB: VmBuilder<CpuEngine>> VmBuilder<Engine> for Builder<VB> {
    type VmConfig = VB::VmConfig;
    type RecordArena = VB::RecordArena;
    type SystemChipInventory = VB::SystemChipInventory;

    fn create_chip_complex(
        &self,
        config: &VB::VmConfig,
        airs: AirInventory<Config>,
        device: &(),
    ) -> Result<VmChipComplex<Config, VB::RecordArena, Backend, VB::SystemChipInventory>, ChipInventoryError> {
        self.0.create_chip_complex(config, airs, device)
    }
}
