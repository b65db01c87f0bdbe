import * as z from "zod/mini";
import type { EngineOptions } from "../profile.js";

/** The `sandbox` option, as a caller, the config file, a host and a stored conversation all take it. */
export function sandboxSchema(): z.ZodMiniType<NonNullable<EngineOptions["sandbox"]>> {
  const list = z.optional(z.array(z.string()));
  const flag = z.optional(z.boolean());
  const settings = {
    allowWrite: list,
    readOnly: flag,
    allowRead: list,
    allowHosts: list,
    allowSockets: flag,
  };
  const rule =
    "must be true, false, or an object with readOnly, allowSockets and the lists allowWrite, allowRead and allowHosts";
  return z.union([z.boolean(), z.strictObject(settings)], rule);
}
