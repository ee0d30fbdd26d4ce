// go run ./examples/multiexp -server 127.0.0.1:50051
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"

	"proofmill"
)

func main() {
	server := flag.String("server", "127.0.0.1:50051", "HOST:PORT")
	flag.Parse()
	_, _, generator, _ := bn254.Generators()
	scalars := make(fr.Vector, 256)
	scalars.MustSetRandom()
	points := bn254.BatchScalarMultiplicationG1(&generator, scalars)

	client, err := proofmill.New(*server, proofmill.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	bases, err := proofmill.UploadBases(context.Background(), client, points)
	if err != nil {
		log.Fatal(err)
	}
	sum, err := proofmill.MultiExp(context.Background(), client, bases, scalars)
	if err != nil {
		log.Fatal(err)
	}

	if expected, _ := new(bn254.G1Affine).MultiExp(points, scalars, ecc.MultiExpConfig{}); sum != *expected {
		log.Fatal("The service and gnark-crypto differ.")
	}
	fmt.Println("The service and gnark-crypto agree.")
}
