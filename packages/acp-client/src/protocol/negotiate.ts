import { RollcallError } from "@rollcall/acp-transport";
import type { ClientOffer, Protocol } from "./protocol.js";
import { v1 } from "./v1.js";
import { v2 } from "./v2.js";

const protocols = [v1, v2];

/** The versions that an offer of `version` lets the agent choose from, oldest first. */
export function offeredProtocols(version: number): Protocol[] {
  if (!protocols.some((protocol) => protocol.version === version)) {
    const spoken = protocols.map((protocol) => protocol.version).join(" and ");
    throw new RollcallError(
      "invalid-option",
      `ACP version ${version} is not one that Rollcall speaks: ${spoken}.`,
    );
  }
  return protocols.filter((protocol) => protocol.version <= version);
}

/** One request carries the params of every offered version, since each agent reads only its own. */
export function initializeParams(offered: readonly Protocol[], offer: ClientOffer): object {
  return Object.assign({}, ...offered.map((protocol) => protocol.initializeParams(offer)));
}
