//! Reads a JSON list of cases on standard input, and writes an answer for each. Every number is canonical.

mod openvm;
mod plonky3;

use serde::{Deserialize, Serialize};

type Rows = Vec<Vec<u32>>;

#[derive(Deserialize)]
struct Case {
    scheme: String,
    hash: String,
    /// l_skip, n_stack, log_blowup and k_whir; or log_blowup alone.
    parameters: Vec<usize>,
    matrices: Vec<Rows>,
    shifts: Vec<u32>,
    pc_base: u32,
    slots: Vec<Option<[u32; 8]>>,
    indices: Vec<usize>,
    /// To verify, one for each of the first indices.
    openings: Vec<Opening>,
}

#[derive(Deserialize, Serialize)]
struct Opening {
    /// Of each codeword.
    rows: Vec<Rows>,
    path: Vec<[u32; 8]>,
}

#[derive(Serialize)]
struct Answer {
    root: [u32; 8],
    traces: Vec<Rows>,
    stack: Option<Rows>,
    codewords: Vec<Rows>,
    openings: Vec<Opening>,
    accepted: Vec<bool>,
}

fn main() {
    let cases: Vec<Case> = serde_json::from_reader(std::io::stdin().lock()).expect("a list of cases");
    let answer = |case: &Case| match case.scheme.as_str() {
        "openvm" | "program" => openvm::answer(case),
        _ => plonky3::answer(case),
    };
    println!("{}", serde_json::to_string(&cases.iter().map(answer).collect::<Vec<_>>()).unwrap());
}
