package proofmill

//go:generate buf generate
