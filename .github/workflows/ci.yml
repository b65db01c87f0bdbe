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
    timeout-minutes: 45
    container:
      image: node:20-bookworm
      # The real agents get a network namespace of their own, and an init reaps what the tests orphan.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          AGENTS_QUICK: ${{ github.event_name == 'pull_request' && '1' || '0' }}

  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npx -y pnpm@12.30.1 test

  windows:
    runs-on: windows-latest
    timeout-minutes: 20
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npx -y pnpm@12.30.1 test packages/executable-resolver
      - name: The tests that run under Wine elsewhere
        shell: bash
        run: |
          node --import tsx --input-type=module -e 'await (await import("./scripts/wine/stage.ts")).stageTests(process.argv[1])' "$RUNNER_TEMP/staged"
          node "$RUNNER_TEMP/staged/tests/dist/all.js"
