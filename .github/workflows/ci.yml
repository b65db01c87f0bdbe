name: CI

on:
  pull_request:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

env:
  TURBO_TELEMETRY_DISABLED: 1

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    container:
      image: node:20-bookworm
      # The real agents get a network namespace of their own, and an init reaps what the tests orphan.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Choose the commit whose capabilities must still hold
        # After a first push there is none before it. After a forced one it must be fetched, and may be gone.
        run: |
          is_commit() { git cat-file -e "$1^{commit}" 2>/dev/null; }
          if [ -n "$BEFORE" ] && { is_commit "$BEFORE" || git fetch --quiet --no-tags origin "$BEFORE"; }; then
            echo "BASE=$BEFORE" >> "$GITHUB_ENV"
          else
            echo "::warning::No earlier commit was found, so the baseline is held to this commit's parent."
          fi
        env:
          BEFORE: ${{ github.event.pull_request.base.sha || github.event.before }}
      - run: .ci/run
        env:
          AGENTS_QUICK: ${{ github.event_name == 'pull_request' && '1' || '0' }}

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      # A test of the sandbox fails where it would be skipped.
      REQUIRE_SANDBOX: 1
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: brew install socat
      - run: npx -y pnpm@12.30.1 test
      - name: A real agent in the sandbox
        if: ${{ !cancelled() }}
        run: |
          jq -r 'to_entries[] | "\(.key)@\(.value)"' packages/engine-profiles/src/engines/claude/pins.json | xargs npm install --global
          node apps/cli/dist/rollcall.js verify claude --check sandbox --json > verify.json
          jq -e '[.. | .checks?.sandbox.status // empty] == ["verified"]' verify.json

  windows:
    runs-on: windows-latest
    timeout-minutes: 20
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: npx -y pnpm@12.30.1 test packages/executable-resolver
      - name: The tests that run under Wine elsewhere
        shell: bash
        run: |
          node --import tsx --input-type=module -e 'await (await import("./scripts/wine/stage.ts")).stageTests(process.argv[1])' "$RUNNER_TEMP/staged"
          node "$RUNNER_TEMP/staged/tests/dist/all.js"
