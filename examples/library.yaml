# A kernel library for x86-64 and arm64:
#   whittle sweep examples/library.yaml --out runs/library
#   whittle export runs/library --format go --out kernels
workloads:
  tasks: [sort2..sort8, median9]
  types: [i32, i64]
  isas: [amd64, arm64]
  rules: [avx2, neon]   # each goes to the ISA that has it
objectives: throughput
settings:
  timeout: 6s
