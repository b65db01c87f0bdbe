import { RollcallError } from "@rollcall/acp-client";
import { asRollcallError, checked } from "../../boundary.js";
import type { WorkerSetup } from "../../setup/load-setup.js";
import type { PluginHandler } from "../../setup/plugins/types.js";
import type { ServiceOf, Worker } from "./worker.js";

export function pluginService(worker: Worker): ServiceOf<"plugin"> {
  return {
    async "plugin/call"({ plugin, method, input }, signal) {
      const setup = worker.setup();
      const handler = findHandler(setup, plugin, method);
      const context = { signal, tempDir: worker.tempDir, engine: (id: string) => setup.engine(id) };
      const valid = checked(handler.input, input, `The input of ${plugin}.${method}`, "invalid-option");
      try {
        const output = await handler.handle(valid, context);
        return {
          output: checked(handler.output, output, `The output of ${plugin}.${method}`, "plugin-failed"),
        };
      } catch (error) {
        throw asRollcallError(error, "plugin-failed", `${plugin}.${method} failed: `);
      }
    },
  };
}

function findHandler({ plugins, problems }: WorkerSetup, plugin: string, method: string): PluginHandler {
  const handlers = new Map(
    plugins.flatMap(({ name, handlers }) =>
      Object.entries(handlers).map(([key, handler]) => [`${name}.${key}`, handler] as const),
    ),
  );
  const handler = handlers.get(`${plugin}.${method}`);
  if (handler) return handler;
  const served = `It serves: ${[...handlers.keys()].join(", ") || "nothing"}.`;
  const hint = [...problems.map(({ message }) => `${message}.`), served].join(" ");
  throw new RollcallError("unknown-handler", `The host does not serve ${plugin}.${method}`, { hint });
}
