"""The files of circom and snarkjs, as far as the client reads them. Not part of the client's API."""
