// Whoever runs these tests should then check that the service holds no handle.

package gnark_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"proofmill/gnark/internal/systems"
	pb "proofmill/internal/v1"
)

var plonkOnBN254 = setting{systems.Plonk, ecc.BN254}

// through stores a key with two commitments, and opens it through a relay.
func (s setting) through(t *testing.T, meddle func(exchange) error) (fixture, systems.Key, *relay) {
	f, relay := s.setUp(&twoCommitments{}), newRelay(t, meddle)
	return f, must(s.Open(t.Context(), connect(t, relay.address), f.ccs, f.upload(t, address).ID)), relay
}

func loseAnswer(exchange) error { return status.Error(codes.Unavailable, "the answer is lost") }

// loseProof releases the handle that round 1 has just given.
func loseProof(e exchange) error {
	var response pb.CommitWiresResponse
	return cmp.Or(e.edit(&response, func() {}),
		e.service.Invoke(e.ctx, "/proofmill.v1.Data/Release", &pb.ReleaseRequest{Handles: []string{response.Proof}}, &pb.ReleaseResponse{}))
}

// checkRestart has disrupt meet the first answer of a method. The proof must then be begun once more, with other blinding.
func checkRestart(t *testing.T, method string, disrupt func(exchange) error) {
	firstRounds := make(chan *pb.CommitWiresResponse, 8)
	f, key, _ := plonkOnBN254.through(t, func(e exchange) error {
		if response := new(pb.CommitWiresResponse); e.method == "CommitWires" {
			must(0, e.edit(response, func() { firstRounds <- response }))
		}
		if e.method == method && e.number == 1 {
			return disrupt(e)
		}
		return nil
	})
	f.prove(t, key, sixTimesSeven)
	if len(firstRounds) != 2 {
		t.Fatalf("the proof was begun %d times", len(firstRounds))
	}
	first, second := <-firstRounds, <-firstRounds
	for wire := range 3 {
		if bytes.Equal(first.Commitments[wire], second.Commitments[wire]) {
			t.Errorf("wire %d has its old blinding", wire)
		}
	}
}

func TestPlonkStartsAgain(t *testing.T) {
	t.Run("without its handle", func(t *testing.T) { checkRestart(t, "CommitWires", loseProof) })
	for _, method := range []string{"CommitWires", "CommitPermutation", "CommitQuotient", "Linearize", "OpenBatch"} {
		t.Run("without the answer of "+method, func(t *testing.T) { checkRestart(t, method, loseAnswer) })
	}
}

// WORKER_PID is the only worker of a service that replaces it.
func TestPlonkOutlivesItsWorker(t *testing.T) {
	pid, err := strconv.Atoi(os.Getenv("WORKER_PID"))
	if err != nil {
		t.Skip("WORKER_PID is not set")
	}
	checkRestart(t, "CommitPermutation", func(exchange) error { return must(os.FindProcess(pid)).Kill() })
}

func TestPlonkGivesUpInTheEnd(t *testing.T) {
	f, key, relay := plonkOnBN254.through(t, func(e exchange) error {
		if e.method == "CommitWires" {
			return loseProof(e)
		}
		return nil
	})
	refused(t, errorOf(key.Prove(t.Context(), f.witness(sixTimesSeven))), "HANDLE_NOT_FOUND")
	if begun, asked := relay.count("CommitWires"), relay.count("CommitPermutation"); begun != 4 || asked != begun {
		t.Errorf("the proof was begun %d times, and asked for %d second rounds", begun, asked)
	}
}

func TestPlonkIsCancelledInAnyRound(t *testing.T) {
	for _, method := range []string{"CommitColumn", "CommitWires", "Linearize"} {
		ctx, cancel := context.WithCancel(t.Context())
		f, key, _ := plonkOnBN254.through(t, func(e exchange) error {
			if e.method == method {
				cancel()
				<-e.ctx.Done()
			}
			return nil
		})
		if err := errorOf(key.Prove(ctx, f.witness(sixTimesSeven))); !errors.Is(err, context.Canceled) {
			t.Errorf("a proof that was cancelled in %s gave %v", method, err)
		}
	}
}

func TestAWrongAnswerGivesNoProof(t *testing.T) {
	var signals pb.CommitSignalsResponse
	var quotient pb.CommitQuotientResponse
	for _, each := range []struct {
		system         systems.System
		method, reason string
		spoil          func(exchange) error
	}{
		{systems.Groth16, "CommitSignals", "PROOF_REJECTED", func(e exchange) error {
			return e.edit(&signals, func() { signals.ProofOfKnowledge = signals.Commitment })
		}},
		{systems.Groth16, "CommitSignals", "MALFORMED_RESPONSE", func(e exchange) error {
			return e.edit(&signals, func() { signals.Commitment[0] ^= 1 })
		}},
		{systems.Plonk, "CommitQuotient", "PROOF_REJECTED", func(e exchange) error {
			return e.edit(&quotient, func() { quotient.Commitments[0] = quotient.Commitments[1] })
		}},
		{systems.Plonk, "CommitQuotient", "MALFORMED_RESPONSE", func(e exchange) error {
			return e.edit(&quotient, func() { quotient.Commitments = quotient.Commitments[1:] })
		}},
	} {
		f, key, _ := setting{each.system, ecc.BN254}.through(t, func(e exchange) error {
			if e.method == each.method {
				return each.spoil(e)
			}
			return nil
		})
		refused(t, errorOf(key.Prove(t.Context(), f.witness(sixTimesSeven))), each.reason)
	}
}
