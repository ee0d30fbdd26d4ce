pragma circom 2.0.0;

include "circomlib/circuits/sha256/sha256.circom";

// One block of SHA-256, which the benchmark tiles.
component main = Sha256(256);
