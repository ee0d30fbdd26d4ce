//! Generates the messages of the wire contract.
//!
//! `contract.binpb` is the contract as `make stubs` compiled it. So a build needs neither protoc nor any file outside
//! this folder, which is all that `cargo vendor` keeps.

const CONTRACT: &str = "contract.binpb";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={CONTRACT}");
    let none: &[&str] = &[];
    prost_build::Config::new().file_descriptor_set_path(CONTRACT).skip_protoc_run().compile_protos(none, none)
}
