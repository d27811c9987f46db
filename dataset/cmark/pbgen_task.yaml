origin:
  debian: cmark/trixie  # 0.30.2
  sha256: 6c7d2bcaea1433d977d8fed0b55b71c9d045a7cdf616e3cd2dce9007da753db3
primary_binary: cmark
coverage_exclude: [src/scanners.c, "src/*.inc"]  # generated
upstream_tests:
  - files: /test/*.txt
    pattern: '^`{32} example.*\n(?P<markdown>(?:.*\n)*?)\.\n'
    stdin: "{markdown}"
    replace: {"→": "\t"}
upstream_test_command: for spec in spec regression; do python3 test/spec_tests.py --spec test/$spec.txt --program cmark || exit; done
