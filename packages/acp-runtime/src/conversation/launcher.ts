import { type Agent, connect, RollcallError } from "@rollcall/acp-client";
import { engines as builtInEngines, connectOptions, type EngineProfile } from "@rollcall/engine-profiles";
import type { ConversationSettings } from "../types/conversation.js";
import type { RuntimeOptions } from "../types/runtime.js";
import type { ConversationLocation } from "./location.js";
import { refuseMaskedEndpoint } from "./settings.js";

export interface Launcher {
  profile: EngineProfile;
  start(launch: ConversationSettings["launch"]): Promise<Agent>;
}

export async function findLauncher(
  options: RuntimeOptions,
  { engine, cwd, host }: ConversationLocation,
): Promise<Launcher> {
  const { stateDir, connect: start = connectHere } = options;
  const profile = await findProfile(options, engine);
  return {
    profile,
    async start(launch) {
      refuseMaskedEndpoint(launch?.endpoint);
      return start(profile, { stateDir, ...launch, cwd }, { host });
    },
  };
}

export async function findProfile(
  { engines = builtInEngines }: RuntimeOptions,
  engine: string,
): Promise<EngineProfile> {
  const profile =
    typeof engines === "function" ? await engines(engine) : engines.find(({ id }) => id === engine);
  if (!profile) throw new RollcallError("unknown-engine", `There is no engine named ${engine}`);
  return profile;
}

const connectHere: NonNullable<RuntimeOptions["connect"]> = async (profile, options, { host }) => {
  if (host !== undefined) {
    throw new RollcallError("invalid-option", `Reaching the host ${host} needs the runtime's connect option`);
  }
  return connect(await connectOptions(profile, options));
};
