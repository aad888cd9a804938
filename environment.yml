# Dependencies are listed in pyproject.toml and pinned in requirements.lock.
name: sfnlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - make
  - pip
  - pip:
      - --requirement requirements.lock
      - --editable .
