# Compiles the SHA-256 circuit and computes a witness, into build/. Needs npm.

build/sha256.wtns: sha256.circom node_modules
	mkdir -p build
	node node_modules/circom2/cli.js sha256.circom --O2 --r1cs --wasm -l node_modules -o build
	node -p 'JSON.stringify({in: Array.from({length: 256}, (_, i) => i * i % 7 % 2)})' > build/input.json
	npx snarkjs wtns calculate build/sha256_js/sha256.wasm build/input.json $@

node_modules: package-lock.json
	npm ci --silent --no-audit --no-fund
