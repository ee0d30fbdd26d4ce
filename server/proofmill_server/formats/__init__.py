"""The files of circom and snarkjs, as the engine takes them. No index in one is trusted."""
