package groth16

import (
	"cmp"
	"io"
	"math/bits"

	gnark "github.com/consensys/gnark/backend/groth16"
	"github.com/consensys/gnark/constraint"

	"proofmill/gnark/internal/keys"
	"proofmill/gnark/internal/mirror"
	"proofmill/gnark/internal/packing"
	"proofmill/internal/bridge"
)

// pack checks a key, and describes the artifact that holds it with its circuit.
func (s schemeOn[S, P, Q]) pack(c *r1cs, proving gnark.ProvingKey, verifying gnark.VerifyingKey) (bridge.Artifact, error) {
	pk, errProving := mirror.Of[provingKey[P, Q]](proving)
	vk, errVerifying := mirror.Of[verifyingKey[P, Q]](verifying)
	if err := cmp.Or(errProving, errVerifying); err != nil {
		return bridge.Artifact{}, err
	}
	if err := s.check(c, pk, vk); err != nil {
		return bridge.Artifact{}, err
	}
	clientData, err := keys.ClientData(c.digest(), vk.clientParts())
	return bridge.Artifact{
		Kind:   "groth16_packed_key",
		Params: []bridge.Param{{Name: "curve", Value: s.Name}, {Name: "reduction", Value: "libsnark"}},
		Write: func(to io.Writer) error {
			w, wires := packing.NewWriter(to), wiresOfSignals(c)
			writeCounts(w, c)
			writePoints(w, c, wires, pk, vk)
			w.Coefficients(c.ccs)
			writeTerms(w, c, wires)
			w.Bytes(clientData)
			return w.Err()
		},
	}, err
}

// wiresOfSignals returns the wire that each signal is.
func wiresOfSignals(c *r1cs) []uint32 {
	wires := make([]uint32, c.wires)
	for i := range wires {
		wires[i] = uint32(i)
	}
	arrange(c, wires)
	return wires
}

func writeCounts(w *packing.Writer, c *r1cs) {
	terms := 0
	for _, row := range c.rows() {
		terms += len(row.L) + len(row.R)
	}
	w.Counts(c.wires, c.inputs()-1, c.size, c.ccs.GetNbCoefficients(), terms, len(c.commitments))
	for _, commitment := range c.commitments {
		w.Counts(len(commitment.PrivateCommitted))
	}
}

func writePoints[P, Q any](w *packing.Writer, c *r1cs, wires []uint32, pk *provingKey[P, Q], vk *verifyingKey[P, Q]) {
	packing.Values(w, pk.G1.Alpha, pk.G1.Beta, pk.G1.Delta)
	packing.Values(w, vk.G2.Beta, vk.G2.Gamma, vk.G2.Delta)
	packing.Values(w, vk.G1.K...)
	writeSpread(w, wires, pk.G1.A, pk.InfinityA)
	writeSpread(w, wires, pk.G1.B, pk.InfinityB)
	writeSpread(w, wires, pk.G2.B, pk.InfinityB)
	writeSpread(w, wires[c.inputs():], pk.G1.K, c.withoutK())
	// gnark has dropped the last point, whose place is the same in both orders.
	for degree := range uint(len(pk.G1.Z)) {
		place := bits.Reverse(degree) >> bits.LeadingZeros(uint(c.size-1))
		packing.Values(w, pk.G1.Z[place:place+1]...)
	}
	for _, key := range pk.CommitmentKeys {
		packing.Values(w, key.Basis...)
		packing.Values(w, key.BasisExpSigma...)
	}
}

// writeSpread writes a point for each of wires, from a list that leaves out those whose point is infinity.
func writeSpread[T any](w *packing.Writer, wires []uint32, points []T, isLeftOut []bool) {
	places, next := make([]uint32, len(isLeftOut)), uint32(0)
	for wire := range places {
		if places[wire] = next; !isLeftOut[wire] {
			next++
		}
	}
	infinity := make([]T, 1)
	for _, wire := range wires {
		if isLeftOut[wire] {
			packing.Values(w, infinity...)
		} else {
			packing.Values(w, points[places[wire]:][:1]...)
		}
	}
}

func writeTerms(w *packing.Writer, c *r1cs, wires []uint32) {
	signals := make([]uint32, len(wires))
	for signal, wire := range wires {
		signals[wire] = uint32(signal)
	}
	for i, row := range c.rows() {
		for matrix, terms := range [...]constraint.LinearExpression{row.L, row.R} {
			for _, term := range terms {
				w.Counts(2*i+matrix, int(signals[term.VID]), int(term.CID))
			}
		}
	}
}
