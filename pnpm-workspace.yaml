packages:
  - packages/*
  - apps/*
  - bench
  - examples/*

allowBuilds:
  esbuild: true
  pnpm: true

catalog:
  "@agentclientprotocol/sdk": 2.14.0
  "@anthropic-ai/sandbox-runtime": 0.0.83
  "@clack/core": ~1.6.0
  "@clack/prompts": ~1.9.0
  "@copilotkit/aimock": 1.44.0
  "@types/picomatch": ^4.0.3
  "@types/proper-lockfile": ^4.1.4
  "@types/write-file-atomic": ^4.0.3
  "@types/ws": ^8.18.1
  ajv: ^8.17.1
  commander: ^14.0.3
  diff: ^8.0.1
  env-paths: ^4.0.0
  escape-goat: ^4.0.0
  execa: ^9.6.1
  import-meta-resolve: ^4.2.0
  fast-string-truncated-width: ^3.0.3
  fast-wrap-ansi: ^0.2.4
  # Version 3 is UMD, whose imports a bundler cannot follow. This is the same parser as ES modules.
  jsonc-parser: 4.0.0-next.2
  marked: ^18.4.2
  leven: ^4.1.0
  p-map: ^7.0.3
  picomatch: ^4.0.3
  proper-lockfile: ^4.1.2
  signal-exit: ^4.1.0
  smol-toml: ^1.4.2
  unbash: ^6.0.6
  write-file-atomic: ^7.0.0
  ws: ^8.18.3
  yaml: ^2.8.1
  zod: ^4.6.7
