//! The command line.

use std::{num::NonZeroU32, str::FromStr};

use openvm_stark_sdk::config::MAX_APP_LOG_STACKED_HEIGHT;

const USAGE: &str = "\
Proves an RV32IM program on the service at PROOFMILL_SERVER, and verifies the proofs.

  --rounds N       the rounds of the program's loop, of eleven instructions each (1000000)
  --log-height N   the stacked height, which no trace may pass, from 19 to 24 (21)
  --segment-mib N  the memory that OpenVM's prover would need, at which a segment ends (OpenVM's default)
  --compare        time OpenVM's CPU prover and the engine on each segment, one after the other";

/// The table of the multiplier's range checks has 2^19 rows.
const MIN_LOG_HEIGHT: usize = 19;

pub struct Arguments {
    pub rounds: NonZeroU32,
    pub log_height: usize,
    pub segment_mib: Option<u32>,
    pub compare: bool,
}

impl Arguments {
    /// Reads the arguments, or returns how to write them.
    pub fn parse(mut words: impl Iterator<Item = String>) -> Result<Self, &'static str> {
        let rounds = const { NonZeroU32::new(1_000_000).unwrap() };
        let mut arguments = Self { rounds, log_height: 21, segment_mib: None, compare: false };
        while let Some(word) = words.next() {
            match word.as_str() {
                "--rounds" => arguments.rounds = number(words.next())?,
                "--log-height" => arguments.log_height = number(words.next())?,
                "--segment-mib" => arguments.segment_mib = Some(number(words.next())?),
                "--compare" => arguments.compare = true,
                _ => return Err(USAGE),
            }
        }
        let fits = (MIN_LOG_HEIGHT..=MAX_APP_LOG_STACKED_HEIGHT).contains(&arguments.log_height);
        fits.then_some(arguments).ok_or(USAGE)
    }
}

fn number<N: FromStr>(word: Option<String>) -> Result<N, &'static str> {
    word.and_then(|word| word.parse().ok()).ok_or(USAGE)
}
