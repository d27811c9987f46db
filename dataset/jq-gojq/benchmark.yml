benchmark:
  name: jq-gojq
  type: cli
  description: A command-line JSON processor
  source_language: c
  target_language: go

origin:
  debian: jq/trixie
  url: https://github.com/jqlang/jq/archive/refs/tags/jq-1.7.1.tar.gz
  sha256: fc75b1824aba7a954ef0886371d951c3bf4b6e0a921d1aefc553f309702d6ed1
  git: https://github.com/jqlang/jq
  commit: 71c2ab509a8628dbbad4bc7b3f98a64aa90d3297

source:
  description: jq 1.7.1
  # Outside git, jq's own script finds no version.
  build_cmd: printf '#!/bin/sh\necho 1.7.1\n' > scripts/version && autoreconf -i && ./configure --disable-shared --disable-docs --disable-valgrind && make
  run_cmd: ./jq

destination:
  install_cmd: go mod download
  build_cmd: go build -o gojq ./cmd/gojq
  run_cmd: ./gojq

forbidden_dependencies: [gojq]
min_pass_rate: 0.5
