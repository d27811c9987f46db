origin:
  pypi: sqlparse==0.5.3
  sha256: 09f67787f56a0b16ecdbde1bfc7f5d9c3371ca683cfeaa8e6ff60b4807ec9272
primary_binary: sqlformat
