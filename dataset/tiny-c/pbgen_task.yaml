iterations: 2
upstream_tests:
  - files: tests/cases.txt
    pattern: '^(?P<command>\w+): (?P<numbers>.*) =>'
    args: ["{command}"]
    stdin: "{numbers}\n"
