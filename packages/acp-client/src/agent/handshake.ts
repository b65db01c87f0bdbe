import { RollcallError } from "@rollcall/acp-transport";
import { fieldsOf, numberOf, rpcCodes, valueAt, withoutUndefined } from "@rollcall/helpers";
import type { ClientOffer, Protocol } from "../protocol/protocol.js";
import { v1 } from "../protocol/v1.js";
import { v2 } from "../protocol/v2.js";
import { spokenVersions } from "../protocol/versions.js";
import { advertisedSteering } from "../turn/steering.js";
import { effectiveCapabilities } from "./capabilities.js";
import type { AgentContext } from "./context.js";
import type { Link } from "./link.js";
import { seconds } from "./timeouts.js";

interface Greeting {
  offered: readonly Protocol[];
  offer: ClientOffer;
  argv: readonly string[];
  /** Whether our own request came back to us. */
  echoed: () => boolean;
}

async function initialize(link: Link, { offered, offer, argv, echoed }: Greeting): Promise<unknown> {
  const { initializeMs } = link.timeouts;
  try {
    return await link.call("initialize", initializeParams(offered, offer), initializeMs);
  } catch (error) {
    if (echoed()) throw link.error("protocol", "is no ACP agent: it echoed our request back.");
    if (!(error instanceof RollcallError) || error.code !== "timeout") throw error;
    const { stdout } = link.peer.tails();
    const printed = stdout ? ` It printed: ${JSON.stringify(stdout.slice(-500))}` : "";
    throw link.error("timeout", `did not answer initialize in ${seconds(initializeMs)}.${printed}`, {
      hint:
        argv.length > 0
          ? link.peer.mask(`Check that this command starts it in ACP mode: ${argv.join(" ")}`)
          : undefined,
    });
  }
}

export async function shakeHands(
  link: Link,
  greeting: Greeting,
): Promise<{ raw: unknown; context: Omit<AgentContext, "cwd" | "files" | "sharesDisk"> }> {
  const raw = await initialize(link, greeting);
  const version = numberOf(fieldsOf(raw).protocolVersion);
  if (version === undefined) {
    throw link.error("protocol", "is no ACP agent: its answer to initialize has no protocolVersion.");
  }
  const protocol = greeting.offered.find((offered) => offered.version === version);
  if (!protocol) {
    const offered = greeting.offered.map((each) => each.version).join(" or ");
    throw link.error("protocol", `speaks ACP version ${version}, and was offered version ${offered}.`);
  }

  const { dialect } = link;
  const handshake = protocol.readHandshake(fieldsOf(raw), greeting.argv);
  handshake.info = withoutUndefined({
    ...handshake.info,
    version: handshake.info.version ?? dialect.readVersion?.(raw),
  });
  link.authMethods = handshake.authMethods;
  const { advertised, info } = handshake;
  const capabilities = effectiveCapabilities({
    advertised,
    version: info.version,
    unadvertised: dialect.unadvertised,
  });
  for (const name of dialect.broken ?? []) capabilities[name] = false;
  const advertisesSteering = valueAt(raw, "_meta", "steering", "supported") === true;
  const steering = dialect.steering ?? (advertisesSteering ? advertisedSteering : undefined);
  return {
    raw,
    context: { link, protocol, handshake, capabilities, steering, withLogin: silentLogin(link, protocol) },
  };
}

const protocols = { 1: v1, 2: v2 };

/** The versions that an offer of `version` lets the agent choose from, oldest first. */
export function offeredProtocols(version: number): Protocol[] {
  return spokenVersions.filter((spoken) => spoken <= version).map((spoken) => protocols[spoken]);
}

/** One request carries the params of every offered version, since each agent reads only its own. */
export function initializeParams(offered: readonly Protocol[], offer: ClientOffer): object {
  return Object.assign({}, ...offered.map((protocol) => protocol.initializeParams(offer)));
}

/** Only a method that the profile vouches for is tried: any other may open a browser and wait for ever. */
function silentLogin(link: Link, protocol: Protocol): AgentContext["withLogin"] {
  const methodId = link.dialect.authMethods?.find((id) =>
    link.authMethods.some((method) => method.id === id && !method.terminalOnly),
  );
  let login: Promise<unknown> | undefined;
  let spent = false;

  return async (attempt, mayRetry = () => true) => {
    const eligible = methodId !== undefined && !spent;
    try {
      return await attempt();
    } catch (error) {
      const asked = error instanceof RollcallError && error.rpc?.code === rpcCodes.authRequired;
      if (!eligible || !asked || !mayRetry()) throw error;
      login ??= link.call(protocol.loginMethod, { methodId }).finally(() => {
        spent = true;
      });
      // The first refusal names the real cause better than a failed login does.
      await login.catch(() => Promise.reject(error));
      if (!mayRetry()) throw error;
      return attempt();
    }
  };
}
