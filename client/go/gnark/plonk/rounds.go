package plonk

import (
	"cmp"
	"context"

	"proofmill/gnark/internal/curve"
	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

// commitWires is round 1. It sends the wires, which the service blinds.
func (p *prover[S, P, Q]) commitWires(ctx context.Context) error {
	wires := p.wires
	p.wires = nil // The later rounds need not keep them in memory.
	public := wires.L[:p.key.circuit.public]
	committed := make([]*pb.CommittedColumn, len(p.columns))
	for j, handle := range p.columns {
		values := &pb.Operand{Source: &pb.Operand_Vector{Vector: &pb.Range{Handle: handle}}}
		committed[j] = &pb.CommittedColumn{Values: values, Commitment: curve.Encode(p.proof.Bsb22Commitments[j])}
	}
	// The service reads the inputs first, and then starts on each wire while the next one arrives.
	inputs := inputColumn(p.key.circuit, public, p.challenges).operands()
	var response pb.CommitWiresResponse
	err := p.request.Run(ctx, bridge.Call{
		Method:   "Plonk/CommitWires",
		Operands: append(inputs, bridge.InPlace(wires.L), bridge.InPlace(wires.R), bridge.InPlace(wires.O)),
		Uses:     append([]string{p.key.id}, p.columns...),
		Message: func(operands []*pb.Operand) any {
			return &pb.CommitWiresRequest{
				Key: p.key.id, PublicInputs: sparseMessage(operands), Left: operands[2], Right: operands[3], Output: operands[4],
				Committed: committed, Placement: p.placement,
			}
		},
		Response: &response,
	})
	if err != nil {
		return err
	}
	p.request.Release(ctx, p.columns...)
	var d curve.Decoder
	p.handle, p.proof.LRO = response.Proof, [3]P(curve.DecodeEach[P](&d, response.Commitments, 3))

	bind(p.transcript, p.vk.S[:]...)
	bind(p.transcript, p.vk.Ql, p.vk.Qr, p.vk.Qm, p.vk.Qo, p.vk.Qk)
	bind(p.transcript, p.vk.Qcp...)
	bind(p.transcript, public...)
	bind(p.transcript, p.proof.LRO[:]...)
	return d.Err
}

// commitPermutation is round 2, which commits to the grand product Z.
func (p *prover[S, P, Q]) commitPermutation(ctx context.Context) error {
	gamma, errGamma := p.transcript.challenge()
	beta, errBeta := p.transcript.challenge()
	if err := cmp.Or(errGamma, errBeta); err != nil {
		return err
	}
	var response pb.CommitPermutationResponse
	err := p.ask(ctx, "Plonk/CommitPermutation", &pb.CommitPermutationRequest{
		Key: p.key.id, Proof: p.handle, Beta: curve.Encode(beta), Gamma: curve.Encode(gamma), Placement: p.placement,
	}, &response)
	var d curve.Decoder
	p.proof.Z = curve.Decode[P](&d, response.Commitment)

	bind(p.transcript, p.proof.Bsb22Commitments...)
	bind(p.transcript, p.proof.Z)
	return cmp.Or(err, d.Err)
}

// commitQuotient is round 3, which commits to the three parts of the quotient.
func (p *prover[S, P, Q]) commitQuotient(ctx context.Context) error {
	alpha, err := p.transcript.challenge()
	if err != nil {
		return err
	}
	var response pb.CommitQuotientResponse
	err = p.ask(ctx, "Plonk/CommitQuotient", &pb.CommitQuotientRequest{
		Key: p.key.id, Proof: p.handle, Alpha: curve.Encode(alpha), BlindParts: p.config.StatisticalZK, Placement: p.placement,
	}, &response)
	var d curve.Decoder
	p.proof.H = [3]P(curve.DecodeEach[P](&d, response.Commitments, 3))

	bind(p.transcript, p.proof.H[:]...)
	return cmp.Or(err, d.Err)
}

// linearize is round 4, which evaluates the polynomials at zeta, and opens Z one row further.
func (p *prover[S, P, Q]) linearize(ctx context.Context) (err error) {
	if p.zeta, err = p.transcript.challenge(); err != nil {
		return err
	}
	var response pb.LinearizeResponse
	message := &pb.LinearizeRequest{Key: p.key.id, Proof: p.handle, Zeta: curve.Encode(p.zeta), Placement: p.placement}
	err = p.ask(ctx, "Plonk/Linearize", message, &response)
	var d curve.Decoder
	p.linearized = curve.Decode[P](&d, response.Commitment)
	p.proof.BatchedProof.ClaimedValues = curve.DecodeEach[S](&d, response.Values, len(p.opened()))
	p.proof.ZShiftedOpening.ClaimedValue = curve.Decode[S](&d, response.ShiftedValue)
	p.proof.ZShiftedOpening.H = curve.Decode[P](&d, response.ShiftedOpening)
	return cmp.Or(err, d.Err)
}

// openBatch is round 5, which proves all the values at zeta at once. The service then releases the proof's handle.
func (p *prover[S, P, Q]) openBatch(ctx context.Context) error {
	// gnark leaves this challenge to its KZG package, which has a transcript and a hash of its own.
	folding := newTranscript[S](p.config.KZGFoldingHash, "gamma")
	bind(folding, p.zeta)
	bind(folding, p.opened()...)
	bind(folding, p.proof.BatchedProof.ClaimedValues...)
	bind(folding, p.proof.ZShiftedOpening.ClaimedValue)
	v, err := folding.challenge()
	if err != nil {
		return err
	}
	var response pb.OpenBatchResponse
	message := &pb.OpenBatchRequest{Key: p.key.id, Proof: p.handle, V: curve.Encode(v), Placement: p.placement}
	err = p.ask(ctx, "Plonk/OpenBatch", message, &response)
	var d curve.Decoder
	p.proof.BatchedProof.H = curve.Decode[P](&d, response.Opening)
	return cmp.Or(err, d.Err)
}

// opened returns the commitments to the polynomials that are opened at zeta.
func (p *prover[S, P, Q]) opened() []P {
	return append([]P{p.linearized, p.proof.LRO[0], p.proof.LRO[1], p.proof.LRO[2], p.vk.S[0], p.vk.S[1]}, p.vk.Qcp...)
}

// ask makes the call of a round after the first, which has no operands.
func (p *prover[S, P, Q]) ask(ctx context.Context, method string, message, response any) error {
	return p.request.Run(ctx, bridge.Call{
		Method: method, Uses: []string{p.key.id, p.handle}, Message: func([]*pb.Operand) any { return message }, Response: response,
	})
}
