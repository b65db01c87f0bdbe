import { RollcallError } from "@rollcall/acp-client";
import { asRollcallError, checked } from "../../boundary.js";
import type { Setup } from "../load-setup.js";
import type { LoadedPlugin, PluginHandlerContext } from "./plugin.js";

/** Calls the handler whose `name` is `PLUGIN.METHOD`, and checks its input and its output. */
export async function callHandler(
  setup: Setup,
  name: string,
  input: unknown,
  context: PluginHandlerContext,
): Promise<unknown> {
  const handlers = new Map(
    setup.plugins.flatMap((plugin: Partial<LoadedPlugin>) =>
      Object.entries(plugin.handlers ?? {}).map(([method, handler]) => [`${plugin.name}.${method}`, handler]),
    ),
  );
  const handler = handlers.get(name);
  if (!handler) {
    const served = `It serves: ${[...handlers.keys()].join(", ") || "nothing"}.`;
    const hint = [...setup.problems.map(({ message }) => `${message}.`), served].join(" ");
    throw new RollcallError("unknown-handler", `The host does not serve ${name}`, { hint });
  }
  const valid = checked(handler.input, input, `The input of ${name}`, "invalid-option");
  try {
    return checked(
      handler.output,
      await handler.handle(valid, context),
      `The output of ${name}`,
      "plugin-failed",
    );
  } catch (error) {
    throw asRollcallError(error, "plugin-failed", `${name} failed: `);
  }
}
