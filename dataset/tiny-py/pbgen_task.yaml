primary_binary: recase
iterations: 2
