benchmark:
  name: tiny-c
  type: cli
  description: Sums and sorts whole numbers
  source_language: c
  target_language: python

source:
  build_cmd: make
  run_cmd: ./tally

destination:
  run_cmd: python -S tally.py
