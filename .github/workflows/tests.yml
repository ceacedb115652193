name: tests

on:
  pull_request:
  push:
    branches: [main]

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: everything on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # tests/promises installs the released commits
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: sh scripts/test.sh --all

  # The other tests need Linux: its Slurm, its Miniforge installer or its builds of torch.
  # envkit-check.yml installs this repository's own locks on these systems too, and trains in them.
  elsewhere:
    name: portable tests on ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - run: python -m pip install --editable ".[test]"
      - run: >-
          python -m pytest --all --numprocesses auto --basetemp "$RUNNER_TEMP/t"
          tests/environments tests/lock tests/manifest tests/packaging_ tests/packs tests/targets
          tests/ci/test_matrix.py tests/ci/test_pre_commit.py tests/export/test_export.py
