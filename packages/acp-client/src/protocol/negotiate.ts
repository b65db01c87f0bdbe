import type { ClientOffer, Protocol } from "./protocol.js";
import { v1 } from "./v1.js";
import { v2 } from "./v2.js";
import { spokenVersions } from "./versions.js";

const protocols = { 1: v1, 2: v2 };

/** The versions that an offer of `version` lets the agent choose from, oldest first. */
export function offeredProtocols(version: number): Protocol[] {
  return spokenVersions.filter((spoken) => spoken <= version).map((spoken) => protocols[spoken]);
}

/** One request carries the params of every offered version, since each agent reads only its own. */
export function initializeParams(offered: readonly Protocol[], offer: ClientOffer): object {
  return Object.assign({}, ...offered.map((protocol) => protocol.initializeParams(offer)));
}
