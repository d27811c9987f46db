origin:
  debian: jlex/trixie  # 1.2.6
  sha256: 056f82b44cf0a9cb0f5d799d29b2794669e123d9cd3e3b76e3018bac7c88ac7c
expected_language: java
primary_binary: Main
docs: [README, manual.html, sample.lex]
runs_per_iteration: 500
