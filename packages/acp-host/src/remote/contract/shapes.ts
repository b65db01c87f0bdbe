import * as z from "zod/mini";

export const maybe: typeof z.optional = z.optional;

/** A value that our own client made on the other side. Its unions are open, so it is only checked to be an object. */
export function passedOn<Value>(): z.ZodMiniType<Value> {
  return z.custom<Value>((value) => typeof value === "object" && value !== null, "expected an object");
}

export const strings: z.ZodMiniType<readonly string[]> = z.array(z.string());

/** The result of a call that is made for its effect. */
export const nothing: z.ZodMiniType<void> = z.transform(() => {});
