# Both hooks read the whole project, since what a function is given shows only in the files that call it.
- id: torch-migrate-check
  name: torch-migrate check
  description: List what changed in PyTorch under code written for 0.3 or 0.4
  entry: torch-migrate check
  args: [.]
  language: python
  files: \.(py|ipynb|c|cc|cpp|cxx|cu|cuh|h|hpp)$
  pass_filenames: false
  require_serial: true

- id: torch-migrate-apply
  name: torch-migrate apply
  description: Rewrite code written for PyTorch 0.3 or 0.4 for today's torch
  entry: torch-migrate apply
  args: [.]
  language: python
  files: \.(py|ipynb|c|cc|cpp|cxx|cu|cuh|h|hpp)$
  pass_filenames: false
  require_serial: true
