export interface Envelope {
  jsonrpc: "2.0";
  id?: unknown;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: unknown;
}

/** One envelope, or a batch that holds at least one. */
export type Frame = Envelope | unknown[];

/** The version is required, because a JSON log line may well have an `id`, a `method` or an `error`. */
export function isEnvelope(value: unknown): value is Envelope {
  if (typeof value !== "object" || value === null) return false;
  const { jsonrpc, method, id } = value as Record<string, unknown>;
  if (jsonrpc !== "2.0") return false;
  if (id === undefined) return typeof method === "string";
  const isId = typeof id === "number" || typeof id === "string" || id === null;
  return isId && (typeof method === "string" || method === undefined);
}

export function parseFrame(text: string): Frame | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isEnvelope(value) || (Array.isArray(value) && value.some(isEnvelope)) ? value : undefined;
  } catch {
    return undefined;
  }
}
