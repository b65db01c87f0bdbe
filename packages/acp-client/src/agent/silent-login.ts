import { RollcallError } from "@rollcall/acp-transport";
import { rpcCodes } from "@rollcall/helpers";
import type { Protocol } from "../protocol/protocol.js";
import type { AgentContext } from "./context.js";
import type { Link } from "./link.js";

/** Only a method that the profile vouches for is tried: any other may open a browser and wait for ever. */
export function silentLogin(link: Link, protocol: Protocol): AgentContext["withLogin"] {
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
