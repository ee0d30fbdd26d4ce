pragma circom 2.0.0;

// The files beside this one come from it:
//
//     circom factors.circom --O2 --r1cs --wasm
//     proofmill witness factors.wasm input.json factors.wtns
//     proofmill setup factors.r1cs factors.zkey

// 2 <= value < 2 + 2^bits, so that a factor is not 1 and a product cannot wrap around the field.
template ProperFactor(bits) {
    signal input value;
    signal digits[bits];

    var total = 2;
    for (var i = 0; i < bits; i++) {
        digits[i] <-- ((value - 2) >> i) & 1;
        digits[i] * (digits[i] - 1) === 0;
        total += digits[i] * 2 ** i;
    }
    total === value;
}

// Shows that the prover can factor the public product, and nothing about the factors.
template Factors(bits) {
    signal input factors[2];
    signal output product;

    component proper[2];
    for (var i = 0; i < 2; i++) {
        proper[i] = ProperFactor(bits);
        proper[i].value <== factors[i];
    }
    product <== factors[0] * factors[1];
}

component main = Factors(48);
