// Command timing times gnark's prover on BN254 beside the same proof through a service, and prints a line of JSON.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/logger"

	"proofmill"
	"proofmill/gnark/internal/systems"
	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

var (
	server  = flag.String("server", "127.0.0.1:50051", "HOST:PORT")
	name    = flag.String("system", "groth16", "groth16 or plonk")
	logSize = flag.Int("log-size", 20, "log2 of the number of rows, from 10 up")
	runs    = flag.Int("runs", 9, "how many of the service's proofs are timed")
	ownRuns = flag.Int("own-runs", 3, "how many of gnark's proofs are timed")
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func medianMilliseconds(times []time.Duration) float64 {
	return 1e3 * slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

// awaitTables returns once the service has built a key's tables.
func awaitTables(ctx context.Context, client *proofmill.Client, id string) error {
	return bridge.To(client).Begin().Run(ctx, bridge.Call{
		Method:   "Data/LoadArtifact",
		Message:  func([]*pb.Operand) any { return &pb.LoadArtifactRequest{Artifact: id} },
		Response: &pb.LoadArtifactResponse{},
	})
}

func main() {
	flag.Parse()
	logger.Disable()
	chosen := slices.IndexFunc(systems.Both, func(system systems.System) bool { return system.Name == *name })
	if chosen < 0 || *logSize < 10 || min(*runs, *ownRuns) < 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, client := context.Background(), must(proofmill.New(*server, proofmill.Options{}))
	system, field := systems.Both[chosen], ecc.BN254.ScalarField()
	ccs := must(frontend.Compile(field, system.Builder, &products{rows: 1 << *logSize}))
	full := must(frontend.NewWitness(someProducts(field), field))
	pk, vk, err := system.Setup(ccs)
	id := must(system.Upload(ctx, client, ccs, must(pk, err), vk)).ID
	timed := &timedSystem{bothKinds: ccs.(bothKinds)}
	key := must(system.Open(ctx, client, timed, id))
	must(0, awaitTables(ctx, client, id))

	timeOf := func(prove func() (systems.Object, error)) time.Duration {
		runtime.GC()
		started := time.Now()
		proof := must(prove())
		took := time.Since(started)
		return must(took, system.Verify(proof, vk, must(full.Public())))
	}
	var service, solver, own []time.Duration
	for range 1 + *runs {
		took := timeOf(func() (systems.Object, error) { return key.Prove(ctx, full) })
		service, solver = append(service, took-timed.solving), append(solver, timed.solving)
	}
	for range *ownRuns {
		own = append(own, timeOf(func() (systems.Object, error) { return system.ProveLocally(ccs, pk, full) }))
	}
	// The first run warms the service up. gnark's prover takes only its own type of circuit, so its solver is not timed.
	solving := medianMilliseconds(solver[1:])
	must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{
		"log_size": *logSize,
		"cores":    runtime.GOMAXPROCS(0),
		"solver":   solving,
		"service":  medianMilliseconds(service[1:]),
		"own":      medianMilliseconds(own) - solving,
	}))
}
