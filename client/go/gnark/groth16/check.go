package groth16

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/consensys/gnark/constraint"

	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/failure"
)

// check refuses a key that is not the circuit's, as far as that shows without the setup's secrets. Two circuits that
// differ only in their coefficients, or in which rows use a wire, pass for each other until the first proof.
func (s schemeOn[S, P, Q]) check(c *r1cs, pk *provingKey[P, Q], vk *verifyingKey[P, Q]) error {
	if err := checkSizes(c, pk, vk); err != nil {
		return err
	}
	inA, inB := usedWires(c)
	for wire := range c.wires {
		if inA[wire] == pk.InfinityA[wire] || inB[wire] == pk.InfinityB[wire] {
			return failure.Mismatch("its constraints use wire %d in other places", wire)
		}
	}
	if !slices.EqualFunc(vk.PublicAndCommitmentCommitted, c.hashedInputs(), slices.Equal) {
		return failure.Mismatch("its commitments hash other inputs")
	}
	if !s.isOneSetup(pk, vk) {
		return failure.Mismatch("the parts of its proving and verifying keys are not all from one setup")
	}
	return nil
}

func checkSizes[P, Q any](c *r1cs, pk *provingKey[P, Q], vk *verifyingKey[P, Q]) error {
	err := cmp.Or(
		failure.Count("rows", int(pk.Domain.Cardinality), c.size),
		failure.Count("wires", len(pk.InfinityA), c.wires),
		failure.Count("wires", len(pk.InfinityB), c.wires),
		failure.Count("commitments", len(pk.CommitmentKeys), len(c.commitments)),
		failure.Count("commitments in vk", len(vk.CommitmentKeys), len(c.commitments)),
		failure.Count("points in vk.G1.K", len(vk.G1.K), c.inputs()),
		failure.Count("points in G1.A", len(pk.G1.A), unmarked(pk.InfinityA)),
		failure.Count("points in G1.B", len(pk.G1.B), unmarked(pk.InfinityB)),
		failure.Count("points in G2.B", len(pk.G2.B), unmarked(pk.InfinityB)),
		failure.Count("points in G1.K", len(pk.G1.K), unmarked(c.withoutK())),
		failure.Count("points in G1.Z", len(pk.G1.Z), c.size-1),
	)
	for j := 0; err == nil && j < len(c.commitments); j++ {
		key, committed := pk.CommitmentKeys[j], len(c.commitments[j].PrivateCommitted)
		err = cmp.Or(
			failure.Count("points in a commitment's Basis", len(key.Basis), committed),
			failure.Count("points in a commitment's BasisExpSigma", len(key.BasisExpSigma), committed),
		)
	}
	return err
}

func unmarked(marks []bool) (count int) {
	for _, isMarked := range marks {
		if !isMarked {
			count++
		}
	}
	return count
}

// usedWires marks the wires whose columns in the matrices A and B are not zero.
func usedWires(c *r1cs) (inA, inB []bool) {
	sums := make(map[uint32]constraint.U64)
	mark := func(used []bool, terms constraint.LinearExpression) {
		// The terms of one wire may cancel. That takes sums, but only for the wires that are not marked yet.
		for _, term := range terms {
			if !used[term.VID] {
				sums[term.VID] = c.ccs.Add(sums[term.VID], c.ccs.GetCoefficient(int(term.CID)))
			}
		}
		for _, term := range terms {
			if sum, isNew := sums[term.VID]; isNew {
				used[term.VID] = sum != constraint.U64{}
				delete(sums, term.VID)
			}
		}
	}
	inA, inB = make([]bool, c.wires), make([]bool, c.wires)
	for _, row := range c.rows() {
		mark(inA, row.L)
		mark(inB, row.R)
	}
	return inA, inB
}

// isOneSetup reports whether all the points that the keys have twice, or in both groups, stand for the same secrets.
func (s schemeOn[S, P, Q]) isOneSetup(pk *provingKey[P, Q], vk *verifyingKey[P, Q]) bool {
	if pk.G1.Alpha != vk.G1.Alpha || pk.G2.Beta != vk.G2.Beta || pk.G2.Delta != vk.G2.Delta {
		return false
	}
	for j, key := range pk.CommitmentKeys {
		basis, timesSigma, err := combine[S](key.Basis, key.BasisExpSigma)
		if other := vk.CommitmentKeys[j]; err != nil || !s.PairAlike(basis, curve.Negate(other.GSigmaNeg), timesSigma, other.G) {
			return false
		}
	}
	b1, b2, err := combine[S](pk.G1.B, pk.G2.B)
	return err == nil && s.PairAlike(b1, pk.G2.Delta, pk.G1.Delta, b2) && s.PairAlike(pk.G1.Beta, pk.G2.Delta, pk.G1.Delta, pk.G2.Beta)
}

// combine sums two lists of points with the same random weights, so that one pairing check covers them all.
// The check is for accidents, and short weights make it several times as fast.
func combine[S curve.Scalar, A, B curve.Point](first []A, second []B) (A, B, error) {
	weights := make([]S, len(first))
	for i := range weights {
		weights[i] = curve.FromUint[S](uint64(rand.Uint32()))
	}
	a, errA := curve.MultiExp(first, weights)
	b, errB := curve.MultiExp(second, weights)
	return a, b, cmp.Or(errA, errB)
}
