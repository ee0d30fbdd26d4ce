package plonk

import (
	"cmp"
	"io"
	"slices"

	gnark "github.com/consensys/gnark/backend/plonk"

	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/keys"
	"proofmill/gnark/internal/mirror"
	"proofmill/gnark/internal/packing"
	"proofmill/internal/bridge"
)

// sparePowers is how many more powers of tau than rows the blinded polynomials need.
const sparePowers = 3

// pack checks a key's shape, and describes the artifact that holds it with its circuit's columns.
func (s schemeOn[S, P, Q]) pack(c *gates, proving gnark.ProvingKey, verifying gnark.VerifyingKey) (bridge.Artifact, error) {
	pk, errProving := mirror.Of[provingKey[P]](proving)
	vk, errVerifying := mirror.Of[verifyingKey[S, P, Q]](verifying)
	if err := cmp.Or(errProving, errVerifying); err != nil {
		return bridge.Artifact{}, err
	}
	if err := checkShape(c, pk, vk); err != nil {
		return bridge.Artifact{}, err
	}
	table, err := mirror.Of[trace[S]](s.newTrace(c))
	if err != nil {
		return bridge.Artifact{}, err
	}
	clientData, err := keys.ClientData(c.digest(), vk.clientParts())
	return bridge.Artifact{
		Kind:   "plonk_key",
		Params: []bridge.Param{{Name: "curve", Value: s.Name}},
		Write: func(to io.Writer) error {
			w := packing.NewWriter(to)
			w.Counts(c.size, len(c.commitments))
			packing.Values(w, vk.Kzg.G2[:]...)
			packing.Values(w, pk.KzgLagrange.G1...)
			packing.Values(w, pk.Kzg.G1...)
			for _, commitment := range vk.commitments() {
				packing.Values(w, *commitment)
			}
			for _, column := range table.columns() {
				packing.Values(w, column.Coefficients()...)
			}
			w.Bytes(clientData)
			return w.Err()
		},
	}, err
}

// checkShape makes the cheap checks. The service compares the setup and the columns with the commitments.
func checkShape[S curve.Scalar, P, Q curve.Point](c *gates, pk *provingKey[P], vk *verifyingKey[S, P, Q]) error {
	err := cmp.Or(
		failure.Count("rows", int(vk.Size), c.size),
		failure.Count("public inputs", int(vk.NbPublicVariables), c.public),
		failure.Count("commitments", len(vk.Qcp), len(c.commitments)),
		failure.Count("Lagrange points", len(pk.KzgLagrange.G1), c.size),
		failure.Count("powers of tau", len(pk.Kzg.G1), c.size+sparePowers),
	)
	switch {
	case err != nil:
		return err
	case !slices.Equal(vk.CommitmentConstraintIndexes, c.challengeConstraints()):
		return failure.Mismatch("its commitments are in other rows")
	case vk.Kzg.G1 != pk.Kzg.G1[0]:
		return failure.Mismatch("its proving and verifying keys are not from one setup")
	}
	return nil
}
