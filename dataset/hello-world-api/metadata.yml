id: "001"
name: hello-world-api
type: server
source_language: python
target_language: java
description: A REST API of greetings, users and their notes.

complexity:
  loc: 96 # counted by sync:hello-world-api
  test_count: 32

architecture:
  frameworks:
    source: [Flask]
    target: [Spring Boot]
  has_database: false
  has_authentication: false

notes: The source, the tests and the reference are written for benchgraph.
