import { RpcError } from "@rollcall/acp-transport";
import { rpcCodes } from "@rollcall/helpers";
import * as z from "zod/mini";

/** A field that counts as absent when it is malformed. */
export function maybe<Value>(schema: z.ZodMiniType<Value>): z.ZodMiniType<Value | undefined> {
  return z.catch(z.optional(schema), undefined);
}

/** A list in which a bad entry costs that entry alone. */
export function each<Value>(schema: z.ZodMiniType<Value>): z.ZodMiniType<Value[]> {
  const keepValid = (entries: unknown[]) => entries.flatMap((entry) => schema.safeParse(entry).data ?? []);
  return z.pipe(z.catch(z.array(z.unknown()), []), z.transform(keepValid));
}

/** Checks an agent's request, and answers -32602 with the field at fault. */
export function paramsOf<Value>(schema: z.ZodMiniType<Value>, params: unknown): Value {
  const { data, error } = schema.safeParse(params);
  if (!error) return data;
  const fields = error.issues.map((issue) => issue.path.join(".") || "params").join(", ");
  throw new RpcError(rpcCodes.invalidParams, `Invalid params: ${fields}`);
}
