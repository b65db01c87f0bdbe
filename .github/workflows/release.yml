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
      # Trusted publishing: npm takes this job's identity in place of a token.
      id-token: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - run: npx -y pnpm@12.30.1 install --frozen-lockfile
      # Its v2 needs Changesets 3, which does not run on Node 20.
      - uses: changesets/action@v1
        with:
          version: npx -y pnpm@12.30.1 exec changeset version
          publish: npx -y pnpm@12.30.1 release
          title: Release
          commit: Release
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          PNPM_CONFIG_PROVENANCE: true
          TURBO_TELEMETRY_DISABLED: 1
