import { RollcallError } from "@rollcall/acp-transport";
import { fieldsOf, numberOf, valueAt, withoutUndefined } from "@rollcall/helpers";
import { initializeParams } from "../protocol/negotiate.js";
import type { ClientOffer, Protocol } from "../protocol/protocol.js";
import { advertisedSteering } from "../turn/steering.js";
import { effectiveCapabilities } from "./capabilities.js";
import type { AgentContext } from "./context.js";
import type { Link } from "./link.js";
import { silentLogin } from "./silent-login.js";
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
