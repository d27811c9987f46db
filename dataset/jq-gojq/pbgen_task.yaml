coverage_exclude:
  - src/decNumber/  # vendored
  - src/jv_dtoa.c   # vendored
  - src/lexer.c     # generated
  - src/parser.c    # generated
  - src/jq_test.c   # test code

docs: [/README.md, /NEWS.md, /jq.1.prebuilt, /docs/content/tutorial/, /docs/content/manual/v1.*/]
doc_examples:
  - files: /docs/content/manual/manual.yml
    args: ["{program}"]
    stdin: "{input}\n"

upstream_tests:
  - files: /tests/*.test
    pattern: '(?:^\n|^#.*\n)(?!%%FAIL|#)(?P<program>.+)\n(?P<input>.+)\n'
    args: [-c, "{program}"]
    stdin: "{input}\n"
  - files: /tests/jq.test
    pattern: '^%%FAIL.*\n(?P<program>.+)\n'
    args: [-n, "{program}"]
  - files: /tests/jq.test
    pattern: '^(?P<program>(?:import|include) .+|modulemeta.*)\n(?P<input>.+)\n'
    args: [-L, tests/modules, -c, "{program}"]
    stdin: "{input}\n"
recorded_tests:
  - NO_VALGRIND=1 tests/shtest
  - NO_VALGRIND=1 tests/utf8test
upstream_test_command: NO_VALGRIND=1 make check

# jq's test runner, dumps of its bytecode, and what tells how this copy was configured.
safe_command_deny_patterns: [run-tests, --debug-, "(?i)build.configuration"]
