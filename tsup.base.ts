import type { Options } from "tsup";

/** Declarations come from `tsc`, because tsup's `dts` does not run on TypeScript 7. */
export function buildConfig(options: Options): Options {
  return {
    format: "esm",
    target: "node20",
    tsconfig: "tsconfig.build.json",
    removeNodeProtocol: false,
    clean: true,
    ...options,
  };
}
