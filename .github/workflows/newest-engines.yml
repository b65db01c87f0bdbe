name: Newest engines

# Users install the newest version of an engine, and the other workflows test the pinned one.
on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  TURBO_TELEMETRY_DISABLED: 1

jobs:
  list:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      engines: ${{ steps.list.outputs.engines }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: npx -y pnpm@12.30.1 install --frozen-lockfile && npx -y pnpm@12.30.1 build
      - id: list
        run: |
          engines=$(node --import tsx scripts/agents/move-pins.ts)
          echo "engines=$engines" >> "$GITHUB_OUTPUT"

  ratchet:
    needs: list
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        engine: ${{ fromJSON(needs.list.outputs.engines) }}
    container:
      image: node:24-bookworm
      # The real agents get a network namespace of their own, and an init reaps what they orphan.
      options: --privileged --init
    env:
      ENGINE: ${{ matrix.engine }}
    steps:
      - uses: actions/checkout@v7
        with:
          # The newest packages are code that nobody here has run yet.
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends bubblewrap iproute2 procps ripgrep socat
      - run: npx -y pnpm@12.30.1 install --frozen-lockfile && npx -y pnpm@12.30.1 build
      - run: node --import tsx scripts/agents/move-pins.ts "$ENGINE"
      - name: Hold it to the baseline, over each version of the protocol that it is measured with
        run: |
          protocols=$(node -p 'const { protocols } = require("./capabilities.baseline.json");
            Object.keys(protocols).filter((name) => process.env.ENGINE in protocols[name]).join(" ")')
          for protocol in $protocols; do
            node --import tsx scripts/agents/main.ts --exec \
              node apps/cli/dist/rollcall.js ratchet "$ENGINE" --protocol "${protocol#v}"
          done
