package plonk

import (
	"cmp"
	"context"

	gnark "github.com/consensys/gnark/backend/plonk"

	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/keys"
	"proofmill/gnark/internal/mirror"
	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

// fetchVerifyingKey rebuilds a stored key's verifying key, from the service's commitments, the client data and the circuit.
func (s schemeOn[S, P, Q]) fetchVerifyingKey(ctx context.Context, key *Key) (gnark.VerifyingKey, error) {
	var response pb.DescribeKeyResponse
	err := key.service.Begin().Run(ctx, bridge.Call{
		Method: "Plonk/DescribeKey",
		Message: func([]*pb.Operand) any {
			return &pb.DescribeKeyRequest{Key: key.id, Placement: key.service.Placement()}
		},
		Response: &response,
	})
	if err != nil {
		return nil, err
	}
	c := key.circuit
	vk := &verifyingKey[S, P, Q]{
		Size:                        uint64(c.size),
		NbPublicVariables:           uint64(c.public),
		Qcp:                         make([]P, len(c.commitments)),
		CommitmentConstraintIndexes: c.challengeConstraints(),
	}
	if err := keys.ReadClientData(response.ClientData, c.digest(), vk.clientParts()); err != nil {
		return nil, err
	}
	var d curve.Decoder
	places := vk.commitments()
	for i, commitment := range curve.DecodeEach[P](&d, response.Commitments, len(places)) {
		*places[i] = commitment
	}
	verifying := gnark.NewVerifyingKey(s.ID)
	return verifying, cmp.Or(d.Err, mirror.Fill(verifying, vk), s.prepare(verifying, vk.Kzg.G2))
}
