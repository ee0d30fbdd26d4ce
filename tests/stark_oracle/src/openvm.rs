use openvm_circuit::{
    arch::{SystemConfig, VirtualMachine},
    system::SystemCpuBuilder,
};
use openvm_instructions::{instruction::Instruction, program::Program, VmOpcode};
use openvm_stark_backend::{
    hasher::MerkleHasher,
    p3_field::{PrimeCharacteristicRing, PrimeField32},
    p3_matrix::{dense::RowMajorMatrix, Matrix},
    prover::{stacked_pcs::stacked_commit, ColMajorMatrix, DeviceMultiStarkProvingKey, MatrixDimensions},
    test_utils::default_test_params_small,
    verifier::whir::merkle_verify,
    StarkEngine, StarkProtocolConfig,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::{BabyBearPoseidon2Config, BabyBearPoseidon2CpuEngine, F};

use crate::{Answer, Case, Opening, Rows};

fn canonical(values: &[F]) -> Vec<u32> {
    values.iter().map(F::as_canonical_u32).collect()
}

fn elements(values: &[u32]) -> Vec<F> {
    values.iter().copied().map(F::from_u32).collect()
}

fn rows_of(matrix: &ColMajorMatrix<F>) -> Rows {
    let row = |r: usize| (0..matrix.width()).map(|c| matrix.column(c)[r].as_canonical_u32()).collect();
    (0..matrix.height()).map(row).collect()
}

/// The generator of the cached trace is private, and reached only through a whole VM.
fn program_trace(case: &Case) -> Rows {
    let instruction = |words: [u32; 8]| {
        let [_, a, b, c, d, e, f, g] = words.map(F::from_u32);
        Instruction { opcode: VmOpcode::from_usize(words[0] as usize), a, b, c, d, e, f, g }
    };
    let slots: Vec<_> = case.slots.iter().map(|slot| slot.map(instruction)).collect();
    // Only the trace is used, so the VM needs no real key, and a short stack keeps its own commitment cheap.
    let engine: BabyBearPoseidon2CpuEngine = StarkEngine::new(default_test_params_small());
    let no_key = DeviceMultiStarkProvingKey::new(vec![], vec![], 0, engine.params().clone(), Default::default());
    let vm = VirtualMachine::new(engine, SystemCpuBuilder, SystemConfig::default(), no_key).unwrap();
    let committed = vm.commit_program_on_device(&Program::new_without_debug_infos_with_option(&slots, case.pc_base));
    committed.trace.values.chunks(Matrix::width(&committed.trace)).map(canonical).collect()
}

pub fn answer(case: &Case) -> Answer {
    let traces = if case.scheme == "program" { vec![program_trace(case)] } else { case.matrices.clone() };
    let matrix =
        |rows: &Rows| ColMajorMatrix::from_row_major(&RowMajorMatrix::new(elements(&rows.concat()), rows[0].len()));
    let matrices: Vec<_> = traces.iter().map(matrix).collect();
    let config = BabyBearPoseidon2Config::default_from_params(default_test_params_small());
    let (hasher, [l_skip, n_stack, log_blowup, k_whir]) = (config.hasher(), case.parameters[..].try_into().unwrap());
    let (root, data) =
        stacked_commit(hasher, l_skip, n_stack, log_blowup, k_whir, &matrices.iter().collect::<Vec<_>>()).unwrap();

    let open = |&index: &usize| Opening {
        rows: vec![data.tree.get_opened_rows(index).unwrap().iter().map(|row| canonical(row)).collect()],
        path: data.tree.query_merkle_proof(index).unwrap().iter().map(|d| d.map(|x| x.as_canonical_u32())).collect(),
    };
    let verify = |(&index, opening): (&usize, &Opening)| {
        let leaf = hasher.tree_compress(opening.rows[0].iter().map(|row| hasher.hash_slice(&elements(row))).collect());
        let path: Vec<_> = opening.path.iter().map(|digest| digest.map(F::from_u32)).collect();
        merkle_verify(hasher, root, index as u32, leaf, &path).is_ok()
    };
    Answer {
        root: root.map(|x| x.as_canonical_u32()),
        traces,
        stack: Some(rows_of(&data.matrix)),
        codewords: vec![rows_of(data.tree.backing_matrix())],
        openings: case.indices.iter().map(open).collect(),
        accepted: case.indices.iter().zip(&case.openings).map(verify).collect(),
    }
}
