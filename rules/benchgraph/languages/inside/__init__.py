"""What runs inside the sandbox beside a coverage build."""
