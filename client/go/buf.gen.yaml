version: v2
managed:
  enabled: true
  override:
    - { file_option: go_package, value: proofmill/internal/v1;v1 }
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=proofmill
inputs:
  - directory: ../../proto
    paths:
      - ../../proto/proofmill/v1/common.proto
      - ../../proto/proofmill/v1/data.proto
      - ../../proto/proofmill/v1/eip4844.proto
      - ../../proto/proofmill/v1/eip7594.proto
      - ../../proto/proofmill/v1/field_ops.proto
      - ../../proto/proofmill/v1/groth16.proto
      - ../../proto/proofmill/v1/kzg.proto
      - ../../proto/proofmill/v1/msm.proto
      - ../../proto/proofmill/v1/pairing.proto
      - ../../proto/proofmill/v1/plonk.proto
