// Command offload times gnark-crypto's BN254 MultiExp beside the same call through a service, as lines of JSON.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"

	"proofmill"
)

// Larger sets of bases repeat these, since making them would take longer than all the runs.
const distinctBases = 1 << 18

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func uniform(count int) []fr.Element {
	scalars := make([]fr.Element, count)
	for i := range scalars {
		scalars[i] = fr.Element{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64() >> 3}
	}
	return scalars
}

// median is in milliseconds. Every result must be the expected one.
func median(runs int, expected bn254.G1Affine, multiExp func() bn254.G1Affine) float64 {
	times := make([]float64, runs)
	for i := range times {
		started := time.Now()
		if multiExp() != expected {
			log.Fatal("a timed run gave a wrong result")
		}
		times[i] = 1e3 * time.Since(started).Seconds()
	}
	slices.Sort(times)
	return times[runs/2]
}

func main() {
	server, largest := flag.String("server", "127.0.0.1:50051", "HOST:PORT"), flag.Int("largest", 24, "log2 of a size")
	flag.Parse()
	ctx, client := context.Background(), must(proofmill.New(*server, proofmill.Options{}))
	_, _, generator, _ := bn254.Generators()
	distinct := bn254.BatchScalarMultiplicationG1(&generator, uniform(distinctBases))
	for bits := 12; bits <= *largest; bits += 2 {
		points, scalars := slices.Repeat(distinct, 1+(1<<bits-1)/distinctBases)[:1<<bits], uniform(1<<bits)
		bases := must(proofmill.UploadBases(ctx, client, points))
		own := func() bn254.G1Affine {
			return *must(new(bn254.G1Affine).MultiExp(points, scalars, ecc.MultiExpConfig{}))
		}
		served := func() bn254.G1Affine { return must(proofmill.MultiExp(ctx, client, bases, scalars)) }
		expected, runs := served(), max(3, 27-bits|1)
		// The service builds its tables while the cores have their turn.
		row := map[string]any{"group": "bn254.g1", "log_size": bits, "cores": runtime.GOMAXPROCS(0)}
		row["own"] = median(runs, expected, own)
		row["service"] = median(runs, expected, served)
		if err := json.NewEncoder(os.Stdout).Encode(row); err != nil {
			log.Fatal(err)
		}
	}
}
