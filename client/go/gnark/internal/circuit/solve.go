package circuit

import (
	"context"
	"math/big"
	"reflect"
	"slices"
	"sync"

	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/constraint/solver"
	"github.com/consensys/gnark/frontend/cs"

	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/mirror"
)

// Committer makes the circuit's commitment of this index, and returns the challenge that the circuit takes from it.
// It is never called twice at once.
type Committer[S curve.Scalar] func(index int, values []S) (challenge S, err error)

// Solve runs gnark's solver, and returns the mirror of its solution. An unsatisfied witness gives gnark's own error.
func Solve[Solution any, S curve.Scalar](
	ctx context.Context, ccs constraint.ConstraintSystem, full witness.Witness, options []solver.Option, commit Committer[S],
) (*Solution, error) {
	// The solver would panic.
	if full == nil || full.Vector() == nil || reflect.TypeOf(full.Vector()).Elem() != reflect.TypeFor[S]() {
		return nil, failure.Invalid("TYPE_MISMATCH", "the witness is empty, or is not of the circuit's curve")
	}
	unlock, err := lock(ctx, ccs)
	if err != nil {
		return nil, err
	}
	defer unlock()
	override := solver.OverrideHint(solver.GetHintID(cs.Bsb22CommitmentComputePlaceholder), commit.hint())
	solution, err := ccs.Solve(full, append(slices.Clip(options), override)...)
	if err != nil {
		return nil, err
	}
	return mirror.Of[Solution](solution)
}

// hint adapts a committer to the solver, which runs independent hints side by side.
func (commit Committer[S]) hint() solver.Hint {
	var turn sync.Mutex
	return func(_ *big.Int, inputs, outputs []*big.Int) error {
		values := curve.FromInts[S](inputs[1:])
		turn.Lock()
		defer turn.Unlock()
		challenge, err := commit(int(inputs[0].Int64()), values)
		outputs[0].SetBytes(curve.Marshal(challenge))
		return err
	}
}

// solving maps each circuit that is being solved to a channel, which closes when that ends.
var solving sync.Map

// lock waits until nobody is solving a circuit. Its lookup tables keep the solver's state, so the lock belongs to the
// circuit and not to a key, of which it may have several.
func lock(ctx context.Context, ccs constraint.ConstraintSystem) (unlock func(), err error) {
	ours := make(chan struct{})
	for ctx.Err() == nil {
		theirs, isTaken := solving.LoadOrStore(ccs, ours)
		if !isTaken {
			return func() {
				solving.Delete(ccs)
				close(ours)
			}, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}
