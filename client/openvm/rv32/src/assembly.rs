//! The encodings of the few RV32IM instructions that the program uses, and of two of OpenVM's own.

/// One of the registers x0 to x31.
#[derive(Clone, Copy)]
pub struct Register(pub u32);

pub const ZERO: Register = Register(0);
/// Ends the program with the exit code 0.
pub const TERMINATE: u32 = CUSTOM_0;

const LOAD: u32 = 0x03;
const CUSTOM_0: u32 = 0x0b;
const OP_IMM: u32 = 0x13;
const STORE: u32 = 0x23;
const OP: u32 = 0x33;
const LUI: u32 = 0x37;
const BRANCH: u32 = 0x63;

pub fn add(rd: Register, rs1: Register, rs2: Register) -> u32 {
    r_type(OP, 0, 0, rd, rs1, rs2)
}

pub fn xor(rd: Register, rs1: Register, rs2: Register) -> u32 {
    r_type(OP, 4, 0, rd, rs1, rs2)
}

pub fn mul(rd: Register, rs1: Register, rs2: Register) -> u32 {
    r_type(OP, 0, 1, rd, rs1, rs2)
}

pub fn addi(rd: Register, rs1: Register, value: i32) -> u32 {
    i_type(OP_IMM, 0, rd, rs1, value)
}

pub fn srli(rd: Register, rs1: Register, bits: i32) -> u32 {
    i_type(OP_IMM, 5, rd, rs1, bits)
}

pub fn andi(rd: Register, rs1: Register, mask: i32) -> u32 {
    i_type(OP_IMM, 7, rd, rs1, mask)
}

pub fn lw(rd: Register, address: Register) -> u32 {
    i_type(LOAD, 2, rd, address, 0)
}

pub fn sw(value: Register, address: Register) -> u32 {
    r_type(STORE, 2, 0, ZERO, address, value)
}

pub fn bne(rs1: Register, rs2: Register, offset: i32) -> u32 {
    let bits = |low: u32, count: u32| (offset as u32 >> low) & ((1 << count) - 1);
    let scattered = bits(12, 1) << 31 | bits(5, 6) << 25 | bits(1, 4) << 8 | bits(11, 1) << 7;
    r_type(BRANCH, 1, 0, ZERO, rs1, rs2) | scattered
}

/// Loads any word. The low twelve bits are added with their sign, for which the rest must make up.
pub fn li(rd: Register, value: u32) -> [u32; 2] {
    let high = value.wrapping_add(0x800) & !0xfff;
    [high | rd.0 << 7 | LUI, addi(rd, rd, value.wrapping_sub(high) as i32)]
}

/// Makes a register's word the first four public values.
pub fn reveal(value: Register) -> u32 {
    i_type(CUSTOM_0, 2, ZERO, value, 0)
}

fn r_type(opcode: u32, funct3: u32, funct7: u32, rd: Register, rs1: Register, rs2: Register) -> u32 {
    funct7 << 25 | rs2.0 << 20 | rs1.0 << 15 | funct3 << 12 | rd.0 << 7 | opcode
}

fn i_type(opcode: u32, funct3: u32, rd: Register, rs1: Register, immediate: i32) -> u32 {
    (immediate as u32) << 20 | r_type(opcode, funct3, 0, rd, rs1, ZERO)
}
