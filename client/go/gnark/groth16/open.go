package groth16

import (
	"context"

	gnark "github.com/consensys/gnark/backend/groth16"

	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/keys"
	"proofmill/gnark/internal/mirror"
	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

// fetchVerifyingKey rebuilds a stored key's verifying key, from the service's part of it, the client data and the circuit.
func (s schemeOn[S, P, Q]) fetchVerifyingKey(ctx context.Context, key *Key) (gnark.VerifyingKey, error) {
	var response pb.GetVerifyingKeyResponse
	err := key.service.Begin().Run(ctx, bridge.Call{
		Method: "Groth16/GetVerifyingKey",
		Message: func([]*pb.Operand) any {
			return &pb.GetVerifyingKeyRequest{Key: key.id, Placement: key.service.Placement()}
		},
		Response: &response,
	})
	if err != nil {
		return nil, err
	}
	vk := &verifyingKey[P, Q]{
		CommitmentKeys:               make([]commitmentKey[Q], len(key.circuit.commitments)),
		PublicAndCommitmentCommitted: key.circuit.hashedInputs(),
	}
	if err := keys.ReadClientData(response.ClientData, key.circuit.digest(), vk.clientParts()); err != nil {
		return nil, err
	}
	var d curve.Decoder
	stored := response.VerifyingKey
	vk.G1.Alpha = curve.Decode[P](&d, stored.GetAlpha())
	vk.G1.K = curve.DecodePacked[P](&d, stored.GetIc(), key.circuit.inputs())
	vk.G2.Beta = curve.Decode[Q](&d, stored.GetBeta())
	vk.G2.Gamma = curve.Decode[Q](&d, stored.GetGamma())
	vk.G2.Delta = curve.Decode[Q](&d, stored.GetDelta())
	if d.Err != nil {
		return nil, d.Err
	}
	verifying := gnark.NewVerifyingKey(s.ID)
	if err := mirror.Fill(verifying, vk); err != nil {
		return nil, err
	}
	return verifying, verifying.(interface{ Precompute() error }).Precompute()
}
