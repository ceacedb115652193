# Written by `envkit ci github`, which keeps this file once you edit it. Format 1, checksum b1917310540a
#
# Checks that the locks fit the manifest, then installs each on its own system and trains in it.
name: envkit-check

on:
  pull_request:
  # Pull requests can read the caches that the default branch saves.
  push:
    branches: [main, master]
  workflow_dispatch:

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

permissions: {}

defaults:
  run:
    shell: bash

env:
  ENVKIT_SPEC: "."
  MANIFEST: "environment.yml"
  TASK: ""

jobs:
  plan:
    name: locks fit the manifest
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.12"
          enable-cache: false
      - name: Install envkit
        run: |
          export UV_TOOL_DIR="$RUNNER_TEMP/envkit-tool" UV_TOOL_BIN_DIR="$RUNNER_TEMP/envkit-bin"
          uv tool install -- "$ENVKIT_SPEC"
          echo "$UV_TOOL_BIN_DIR" >> "$GITHUB_PATH"
          # On the workspace's disk, for hard links. A self-hosted runner keeps its usual cache.
          if [ "$RUNNER_ENVIRONMENT" = github-hosted ]; then
            echo "ENVKIT_CACHE_DIR=$RUNNER_TEMP/envkit-cache" >> "$GITHUB_ENV"
          fi
      - name: List the targets
        id: matrix
        run: |
          matrix=$(envkit ci matrix --file "$MANIFEST")
          echo "matrix=${matrix//$'\n'/}" >> "$GITHUB_OUTPUT"
      - name: Check the locks
        run: envkit lock --file "$MANIFEST" --check

  prove:
    name: ${{ matrix.label }}
    needs: plan
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      ENVKIT_TARGET: ${{ matrix.target }}
      PROVES: ${{ matrix.proves }}
      LABEL: ${{ matrix.label }}
      LOCK: ${{ matrix.lock }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.12"
          enable-cache: false
      - name: Install envkit
        run: |
          export UV_TOOL_DIR="$RUNNER_TEMP/envkit-tool" UV_TOOL_BIN_DIR="$RUNNER_TEMP/envkit-bin"
          uv tool install -- "$ENVKIT_SPEC"
          echo "$UV_TOOL_BIN_DIR" >> "$GITHUB_PATH"
          # On the workspace's disk, for hard links. A self-hosted runner keeps its usual cache.
          if [ "$RUNNER_ENVIRONMENT" = github-hosted ]; then
            echo "ENVKIT_CACHE_DIR=$RUNNER_TEMP/envkit-cache" >> "$GITHUB_ENV"
          fi
      - if: matrix.cache_key != ''
        uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/envkit-cache
          key: ${{ matrix.cache_key }}
      - name: Install the lock
        run: envkit create --file "$MANIFEST" --target "$ENVKIT_TARGET" --locked --no-verify
      - name: Train
        # A hosted runner has no GPU to trust, so there PROVES is cpu whatever the target.
        run: |
          echo "## \`$LABEL\`" >> "$GITHUB_STEP_SUMMARY"
          envkit verify --file "$MANIFEST" --target "$ENVKIT_TARGET" --device "$PROVES" --markdown |
            tee -a "$GITHUB_STEP_SUMMARY"
      - name: Run the task
        run: |
          if [ -n "$TASK" ]; then
            envkit run --file "$MANIFEST" --target "$ENVKIT_TARGET" "$TASK"
          fi
