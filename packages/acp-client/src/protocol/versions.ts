import { RollcallError } from "@rollcall/acp-transport";

export const spokenVersions: readonly [1, 2] = [1, 2];

export function checkVersion(version: number): number {
  if (spokenVersions.some((spoken) => spoken === version)) return version;
  throw new RollcallError(
    "invalid-option",
    `ACP version ${version} is not one that Rollcall speaks: ${spokenVersions.join(" and ")}.`,
  );
}
