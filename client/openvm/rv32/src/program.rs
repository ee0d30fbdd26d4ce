//! The program that is proved. It is given as instruction words, so that no RISC-V toolchain is needed.

use openvm_circuit::arch::instructions::{exe::VmExe, program::Program};
use openvm_rv32im_transpiler::{Rv32ITranspilerExtension, Rv32IoTranspilerExtension, Rv32MTranspilerExtension};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;
use openvm_transpiler::transpiler::{Transpiler, TranspilerError};

use crate::assembly::*;

const MULTIPLIER: u32 = 0x9e37_79b1;
const TABLE_WORDS: usize = 256;

/// Returns a program that stirs a word through a table in memory, with eleven instructions a round, and reveals it.
pub fn stirring(rounds: u32) -> Result<VmExe<F>, TranspilerError> {
    let [left, word, multiplier, address, entry] = [5, 6, 7, 8, 9].map(Register);
    let round = [
        mul(word, word, multiplier),
        add(word, word, left),
        srli(entry, word, 15),
        xor(word, word, entry),
        mul(word, word, multiplier),
        andi(address, word, 4 * (TABLE_WORDS as i32 - 1)),
        lw(entry, address),
        sw(word, address),
        add(word, word, entry),
        addi(left, left, -1),
    ];
    let end = [bne(left, ZERO, -4 * round.len() as i32), reveal(word), TERMINATE];
    let words = [&li(left, rounds)[..], &li(multiplier, MULTIPLIER), &round, &end].concat();

    let transpiler = Transpiler::default()
        .with_extension(Rv32ITranspilerExtension)
        .with_extension(Rv32MTranspilerExtension)
        .with_extension(Rv32IoTranspilerExtension);
    Ok(VmExe::new(Program::new_without_debug_infos_with_option(&transpiler.transpile(&words)?, 0)))
}

/// Returns the word that the program should reveal.
pub fn stirred(rounds: u32) -> u32 {
    let mut table = [0; TABLE_WORDS];
    (1..=rounds).rev().fold(0, |word: u32, left| {
        let word = word.wrapping_mul(MULTIPLIER).wrapping_add(left);
        let word = (word ^ (word >> 15)).wrapping_mul(MULTIPLIER);
        word.wrapping_add(std::mem::replace(&mut table[word as usize / 4 % TABLE_WORDS], word))
    })
}
