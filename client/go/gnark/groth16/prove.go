package groth16

import (
	"cmp"
	"context"
	"hash"

	"github.com/consensys/gnark/backend"
	gnark "github.com/consensys/gnark/backend/groth16"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"proofmill/gnark/internal/circuit"
	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/mirror"
	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

// foldingTag is gnark's tag for the hash that weighs the commitments' proofs of knowledge.
const foldingTag = "G16-BSB22"

// prover makes one proof.
type prover[S curve.Scalar, P, Q curve.Point] struct {
	curve.Curve[S, P, Q]
	key         *Key
	request     bridge.Request
	hashToField hash.Hash
	proof       proof[P, Q]
	// knowledge has each commitment's proof that its values are known.
	knowledge []P
}

func (s schemeOn[S, P, Q]) prove(ctx context.Context, key *Key, full witness.Witness, config backend.ProverConfig) (gnark.Proof, error) {
	c := key.circuit
	p := &prover[S, P, Q]{
		Curve:       s.Curve,
		key:         key,
		request:     key.service.Begin(),
		hashToField: config.HashToFieldFn,
		proof:       proof[P, Q]{Commitments: make([]P, len(c.commitments))},
		knowledge:   make([]P, len(c.commitments)),
	}
	if p.hashToField == nil {
		p.hashToField = s.NewHashToField([]byte(constraint.CommitmentDst))
	}
	commit := func(index int, values []S) (S, error) { return p.commit(ctx, index, values) }
	solved, err := circuit.Solve[solution[S]](ctx, c.ccs, full, config.SolverOpts, commit)
	if err != nil {
		return nil, err
	}
	signals := solved.W
	arrange(c, signals)
	if err := p.foldKnowledge(signals[c.public:c.inputs()]); err != nil {
		return nil, err
	}
	if err := p.proveSignals(ctx, signals); err != nil {
		return nil, failure.AfterSolving(err)
	}
	return p.verified(full)
}

// commit is the [circuit.Committer]. The verifier knows the first of the values, which are therefore only hashed.
func (p *prover[S, P, Q]) commit(ctx context.Context, index int, values []S) (challenge S, err error) {
	known := len(p.key.circuit.commitments[index].PublicAndCommitmentCommitted)
	var response pb.CommitSignalsResponse
	err = p.request.Run(ctx, bridge.Call{
		Method:   "Groth16/CommitSignals",
		Operands: [][]byte{bridge.InPlace(values[known:])},
		Uses:     []string{p.key.id},
		Message: func(operands []*pb.Operand) any {
			return &pb.CommitSignalsRequest{Key: p.key.id, Index: uint32(index), Values: operands[0], Placement: p.key.service.Placement()}
		},
		Response: &response,
	})
	var d curve.Decoder
	p.proof.Commitments[index] = curve.Decode[P](&d, response.Commitment)
	p.knowledge[index] = curve.Decode[P](&d, response.ProofOfKnowledge)
	if err = cmp.Or(err, d.Err); err != nil {
		return challenge, err
	}
	return curve.HashToScalar[S](p.hashToField, appendScalars(curve.Marshal(p.proof.Commitments[index]), values[:known]))
}

// foldKnowledge makes one proof of knowledge of all, with a weight that the commitments' challenges determine.
func (p *prover[S, P, Q]) foldKnowledge(challenges []S) error {
	if len(challenges) == 0 {
		return nil
	}
	weight, err := p.Hash(appendScalars(nil, challenges), []byte(foldingTag), 1)
	if err == nil {
		p.proof.CommitmentPok, err = curve.Fold(p.knowledge, weight[0])
	}
	return err
}

func appendScalars[S curve.Scalar](message []byte, scalars []S) []byte {
	for _, scalar := range scalars {
		message = append(message, curve.Marshal(scalar)...)
	}
	return message
}

// proveSignals has the service make the three points of the proof.
func (p *prover[S, P, Q]) proveSignals(ctx context.Context, signals []S) error {
	var sum []byte
	if len(p.proof.Commitments) > 0 {
		sum = curve.Encode(curve.Sum(p.proof.Commitments))
	}
	var response pb.ProveResponse
	outcome := func() *pb.ProofOutcome {
		if len(response.Outcomes) != 1 {
			return nil
		}
		return response.Outcomes[0]
	}
	err := p.request.Run(ctx, bridge.Call{
		Method:   "Groth16/Prove",
		Operands: [][]byte{bridge.InPlace(signals)},
		Uses:     []string{p.key.id},
		Message: func(operands []*pb.Operand) any {
			witnesses := []*pb.Witness{{Values: operands[0], CommitmentSum: sum}}
			return &pb.ProveRequest{Key: p.key.id, Witnesses: witnesses, Placement: p.key.service.Placement()}
		},
		Response:  &response,
		ItemError: func() *pb.ItemError { return outcome().GetError() },
	})
	var d curve.Decoder
	points := outcome().GetProof()
	p.proof.Ar = curve.Decode[P](&d, points.GetA())
	p.proof.Bs = curve.Decode[Q](&d, points.GetB())
	p.proof.Krs = curve.Decode[P](&d, points.GetC())
	return cmp.Or(err, d.Err)
}

// verified returns the proof in gnark's type, once gnark accepts it. The service has checked the pairing equation, but
// knows nothing of the hashes or of the proof of knowledge.
func (p *prover[S, P, Q]) verified(full witness.Witness) (gnark.Proof, error) {
	result := gnark.NewProof(p.ID)
	public, err := full.Public()
	if err = cmp.Or(err, mirror.Fill(result, &p.proof)); err != nil {
		return nil, err
	}
	if err := gnark.Verify(result, p.key.verifying, public, backend.WithVerifierHashToFieldFunction(p.hashToField)); err != nil {
		return nil, failure.Rejected(err)
	}
	return result, nil
}
