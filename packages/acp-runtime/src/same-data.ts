import { isDeepStrictEqual } from "node:util";

/** Whether two values would be the same after a trip through JSON, in which a key set to `undefined` is lost. */
export function isSameData(first: unknown, second: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([first])), JSON.parse(JSON.stringify([second])));
}
