name: Release

on:
  push:
    branches: [main]

concurrency: release

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  # While changesets are pending, this keeps a pull request that applies them. Once that is merged, it publishes.
  release:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npx -y pnpm@12.30.1 install --frozen-lockfile
      - uses: changesets/action@v1
        with:
          version: npx -y pnpm@12.30.1 exec changeset version
          publish: npx -y pnpm@12.30.1 release
          title: Release
          commit: Release
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          TURBO_TELEMETRY_DISABLED: 1
