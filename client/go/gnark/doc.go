// Package gnark holds no code. Its packages groth16 and plonk make gnark's proofs on a Proofmill service.
package gnark
