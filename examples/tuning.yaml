# Which settings find short kernels in few steps?
#   whittle sweep examples/tuning.yaml --out runs/tuning
workloads:
  tasks: [sort7, median7]
  isas: amd64
  rules: alphadev
objectives: [length, steps]
settings:
  steps: 4000
  beam: 0
parameters:
  steps: {min: 1000, max: 30000, log: true}
  learning_rate: {min: 0.0003, max: 0.01, log: true}
  beam: [0, 30, 300]
stop:
  trials: 24
  time: 5m
