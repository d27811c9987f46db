"""The solver and evaluator packages, and their exports."""
