# Written by `envkit ci github`, which keeps this file once you edit it. Format 1, checksum e6e3d515b3fa
#
# Rebuilds each lock on its own system, trains in it, and opens one pull request with those that passed.
#
# A pull request opened with the default token starts no checks by itself. To have them start, store a token
# that may write contents and pull requests as the secret ENVKIT_TOKEN, in the environment `envkit`. Without
# one, turn on "Allow GitHub Actions to create and approve pull requests" in the repository's settings.
name: envkit-update

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

concurrency:
  group: ${{ github.workflow }}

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
    name: list the targets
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

  # It fails by itself, and does not hold up the update, which may be the fix.
  audit:
    name: audit the committed locks
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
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
      - name: Look for known vulnerabilities
        run: envkit audit --file "$MANIFEST"

  rebuild:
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
      - name: Lock the newest packages
        run: envkit lock --file "$MANIFEST" --target "$ENVKIT_TARGET" --update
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
      - name: Describe the change
        run: |
          mkdir "$RUNNER_TEMP/passed"
          lock="$(dirname -- "$MANIFEST")/$LOCK"
          if [ "$(git hash-object -- "$lock")" != "$(git rev-parse --quiet --verify "HEAD:$lock")" ]; then
            cp -- "$lock" "$RUNNER_TEMP/passed/"
            echo "$LABEL" > "$RUNNER_TEMP/passed/$ENVKIT_TARGET.txt"
            envkit diff --file "$MANIFEST" --target "$ENVKIT_TARGET" --ref HEAD --format markdown |
              tee -a "$GITHUB_STEP_SUMMARY" > "$RUNNER_TEMP/passed/$ENVKIT_TARGET.md"
          fi
      - uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: passed-${{ matrix.target }}
          path: ${{ runner.temp }}/passed
          if-no-files-found: ignore
          overwrite: true
          retention-days: 7

  # The only job that may write. It runs git and gh, and none of the packages.
  propose:
    name: open the pull request
    needs: [plan, rebuild]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment:
      name: envkit
      deployment: false
    permissions:
      contents: write # to push the branch
      pull-requests: write # to open the pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
      - uses: actions/download-artifact@9000827ccba6bdab643e8b6fd33ac0654aef8333 # v8.0.2
        with:
          pattern: passed-*
          merge-multiple: true
          path: ${{ runner.temp }}/passed
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ secrets.ENVKIT_TOKEN || github.token }}
          HAS_OWN_TOKEN: ${{ secrets.ENVKIT_TOKEN != '' }}
          REBUILD: ${{ needs.rebuild.result }}
          BRANCH: envkit/update-locks
          BOT: 41898282+github-actions[bot]@users.noreply.github.com
        run: |
          shopt -s nullglob
          locks=("$RUNNER_TEMP"/passed/*.conda-lock.yml)
          if [ "${#locks[@]}" = 0 ]; then
            echo "No lock both changed and passed." | tee -a "$GITHUB_STEP_SUMMARY"
            exit 0
          fi

          gh auth setup-git
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$open" ]; then
            git fetch --depth 1 origin "$BRANCH"
            if [ "$(git log -1 --format=%ae FETCH_HEAD)" != "$BOT" ]; then
              echo "::error::Pull request $open holds someone's commits. Merge or close it, then run this again."
              exit 1
            fi
          fi

          folder="$(dirname -- "$MANIFEST")/lockfiles"
          mkdir -p -- "$folder"
          cp -- "${locks[@]}" "$folder/"
          git --literal-pathspecs add -- "$folder"
          git -c user.name='github-actions[bot]' -c user.email="$BOT" commit --message "Update the locks"
          git push --force origin "HEAD:refs/heads/$BRANCH"

          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          {
            printf 'Rebuilt, installed and verified in [this run](%s):\n\n' "$run"
            sed "s/.*/- \`&\`/" "$RUNNER_TEMP"/passed/*.txt
            if [ "$REBUILD" != success ]; then
              printf '\n**Other targets failed, and keep their old locks.**\n'
            fi
            if [ "$HAS_OWN_TOKEN" != true ]; then
              printf '\nThe default token opened this, so its checks do not start by themselves. '
              printf 'Approve them, or close and reopen it. The secret ENVKIT_TOKEN avoids that.\n'
            fi
            # A body may have 65,536 characters.
            awk 'FNR == 1 { print "" } (size += length + 1) > 60000 { print "\nThe run has the rest."; exit } 1' \
              "$RUNNER_TEMP"/passed/*.md
          } > "$RUNNER_TEMP/body.md"
          if [ -n "$open" ]; then
            gh pr edit "$open" --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --base "$GITHUB_REF_NAME" --head "$BRANCH" --title "Update the locks" \
              --body-file "$RUNNER_TEMP/body.md"
          fi
