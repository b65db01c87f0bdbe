import type { Capabilities, UnadvertisedCapability } from "../types/capabilities.js";

function compareVersions(left: string, right: string): number {
  const [a = [], b = []] = [left, right].map((version) =>
    /\d+(\.\d+)*/.exec(version)?.[0].split(".").map(Number),
  );
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const difference = (a[index] ?? 0) - (b[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** What an agent advertises, plus what its version is on record as doing anyway. No version counts as 0. */
export function effectiveCapabilities(agent: {
  advertised: Capabilities;
  version?: string;
  unadvertised?: readonly UnadvertisedCapability[];
}): Capabilities {
  const { advertised, version = "0", unadvertised = [] } = agent;
  const capabilities = { ...advertised };
  for (const { capability, from, to } of unadvertised) {
    if (compareVersions(version, from) >= 0 && compareVersions(version, to ?? version) <= 0) {
      capabilities[capability] = true;
    }
  }
  return capabilities;
}
