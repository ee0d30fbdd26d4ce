package plonk

import (
	"cmp"
	"context"

	"github.com/consensys/gnark/backend"
	gnark "github.com/consensys/gnark/backend/plonk"
	"github.com/consensys/gnark/backend/witness"

	"proofmill/gnark/internal/circuit"
	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/mirror"
	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

// commitmentTag is gnark's tag for the hash of a commitment.
const commitmentTag = "BSB22-Plonk"

// prover makes one attempt at a proof.
type prover[S curve.Scalar, P, Q curve.Point] struct {
	key        *Key
	vk         *verifyingKey[S, P, Q]
	request    bridge.Request
	placement  *pb.Placement
	config     backend.ProverConfig
	transcript *transcript[S]
	proof      proof[S, P]

	// Each of the circuit's commitments has the handle of its column, and the challenge that the circuit took from it.
	columns    []string
	challenges []S
	// wires are kept for the first round, which gives the handle that the later ones name.
	wires  *solution[S]
	handle string
	// The last round needs these from the one before it.
	zeta       S
	linearized P
}

// prove makes one attempt. If it fails, the caller abandons the request.
func (s schemeOn[S, P, Q]) prove(
	ctx context.Context, key *Key, request bridge.Request, full witness.Witness, config backend.ProverConfig,
) (gnark.Proof, error) {
	vk, err := mirror.Of[verifyingKey[S, P, Q]](key.verifying)
	if err != nil {
		return nil, err
	}
	if config.HashToFieldFn == nil {
		config.HashToFieldFn = s.NewHashToField([]byte(commitmentTag))
	}
	commitments := len(key.circuit.commitments)
	p := &prover[S, P, Q]{
		key:        key,
		vk:         vk,
		request:    request,
		placement:  key.service.Placement(),
		config:     config,
		transcript: newTranscript[S](config.ChallengeHash, "gamma", "beta", "alpha", "zeta"),
		proof:      proof[S, P]{Bsb22Commitments: make([]P, commitments)},
		columns:    make([]string, commitments),
		challenges: make([]S, commitments),
	}
	commit := func(index int, values []S) (S, error) { return p.commitColumn(ctx, index, values) }
	if p.wires, err = circuit.Solve[solution[S]](ctx, key.circuit.ccs, full, config.SolverOpts, commit); err != nil {
		return nil, err
	}
	for _, round := range []func(context.Context) error{p.commitWires, p.commitPermutation, p.commitQuotient, p.linearize, p.openBatch} {
		if err := round(ctx); err != nil {
			return nil, err
		}
	}
	return p.verified(gnark.NewProof(s.ID), full)
}

// verified fills result with the proof, and returns it if gnark accepts it with the prover's hashes.
func (p *prover[S, P, Q]) verified(result gnark.Proof, full witness.Witness) (gnark.Proof, error) {
	public, err := full.Public()
	if err = cmp.Or(err, mirror.Fill(result, &p.proof)); err != nil {
		return nil, err
	}
	err = gnark.Verify(result, p.key.verifying, public,
		backend.WithVerifierHashToFieldFunction(p.config.HashToFieldFn),
		backend.WithVerifierChallengeHashFunction(p.config.ChallengeHash),
		backend.WithVerifierKZGFoldingHashFunction(p.config.KZGFoldingHash),
	)
	if err != nil {
		return nil, failure.Rejected(err)
	}
	return result, nil
}
