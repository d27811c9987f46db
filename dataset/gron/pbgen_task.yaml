origin:
  debian: gron/trixie  # 0.7.1
  sha256: fcd12b1b7a2b4d9e8340a451285fd679f2d66933349351c527ac3a5d6cb46fa9
expected_language: go
primary_binary: gron
