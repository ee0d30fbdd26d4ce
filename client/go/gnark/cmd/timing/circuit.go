package main

import (
	"crypto/rand"
	"math/big"
	"time"

	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/constraint/solver"
	"github.com/consensys/gnark/frontend"
)

// lanes is how many products are independent of each other, so that the solver can use the host's cores.
const lanes = 128

// products multiplies random values with each other until its rows are nearly full. Every wire is of full width, and
// is in both of Groth16's matrices, which is the most work for its size.
type products struct {
	First frontend.Variable `gnark:",public"`
	Rest  [lanes - 1]frontend.Variable
	rows  int
}

func (c *products) Define(api frontend.API) error {
	wires := append([]frontend.Variable{c.First}, c.Rest[:]...)
	for i := range c.rows - 2*lanes {
		wires = append(wires, api.Mul(wires[i], wires[i+1]))
	}
	return nil
}

func someProducts(field *big.Int) *products {
	assignment := &products{First: must(rand.Int(rand.Reader, field))}
	for i := range assignment.Rest {
		assignment.Rest[i] = must(rand.Int(rand.Reader, field))
	}
	return assignment
}

// timedSystem is a circuit that notes how long its solver took, so that this can be taken from the same proof's time.
type timedSystem struct {
	bothKinds
	solving time.Duration
}

// bothKinds is what gnark's circuits are, whichever proof system they were compiled for.
type bothKinds interface {
	constraint.R1CS[constraint.U64]
	constraint.SparseR1CS[constraint.U64]
}

func (s *timedSystem) Solve(full witness.Witness, options ...solver.Option) (any, error) {
	defer func(started time.Time) { s.solving = time.Since(started) }(time.Now())
	return s.bothKinds.Solve(full, options...)
}
