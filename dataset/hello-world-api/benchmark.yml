benchmark:
  name: hello-world-api
  type: server
  description: A REST API of greetings, users and their notes.
  source_language: python
  target_language: java

source:
  language: python
  description: Flask-based REST API
  install_cmd: pip install -r requirements.txt
  run_cmd: python app.py
  port: 3000
  port_env_var: SERVER_PORT
  startup_wait: 3

destination:
  language: java
  description: Spring Boot-based REST API
  build_cmd: mvn clean package -DskipTests
  run_cmd: java -jar target/*.jar
  port: 3000
  port_env_var: SERVER_PORT
  startup_wait: 8

testing:
  tool: pytest
  test_files:
    - test_api.py
  test_dir: tests
