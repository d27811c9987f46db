origin:
  debian: rust-hexyl/trixie  # 0.8.0
  sha256: 3713303deef288951ebfc11ffe0bfa18725a7099cbfed5e231c4a470ce53376a
expected_language: rust
primary_binary: hexyl
