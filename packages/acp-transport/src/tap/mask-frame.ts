import { isCredentialField, MASKED, MAX_DEPTH, type Masker, replaceKeyShapes } from "@rollcall/helpers";

/** `secret` is below a field whose every text is hidden. */
type Place = "plain" | "mcp-server" | "secret";

const QUERY_VALUE = /(?<=[?&][^=&?]{1,64}=)[^&#]+/g;

/** A copy of a frame with known secrets, well-known keys, credential fields, and MCP servers' credentials hidden. */
export function maskFrame(frame: unknown, { mask, maskLong }: Masker): unknown {
  function maskText(text: string, key: string, place: Place, previous?: unknown): string {
    if (place === "secret") return MASKED;
    if (key === "method") return maskLong(text);
    if (place === "mcp-server" && isCredentialFlag(previous) && !text.startsWith("-")) return MASKED;
    const masked = replaceKeyShapes(mask(text), MASKED);
    return place === "mcp-server" && /^\w+:\/\//.test(text) ? masked.replace(QUERY_VALUE, MASKED) : masked;
  }

  function copy(value: unknown, key: string, place: Place, depth: number, previous?: unknown): unknown {
    if (typeof value === "string") return maskText(value, key, place, previous);
    if (typeof value !== "object" || value === null) return value;
    // Only a frame of our own can be this deep.
    if (depth > MAX_DEPTH) return "[nested too deeply]";
    if (Array.isArray(value))
      return value.map((item, at) => copy(item, key, place, depth + 1, value[at - 1]));
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [
        maskLong(name),
        copy(item, name, placeOf(name, value, place), depth + 1),
      ]),
    );
  }
  return copy(frame, "", "plain", 0);
}

function isCredentialFlag(arg: unknown): boolean {
  return typeof arg === "string" && /^--[\w-]+$/.test(arg) && isCredentialField(arg);
}

function placeOf(key: string, parent: object, place: Place): Place {
  if ("name" in parent && "value" in parent && typeof parent.name === "string") {
    if (key === "name") return "plain";
    if (key === "value" && isCredentialField(parent.name)) return "secret";
  }
  if (place === "secret" || key === "headers" || isCredentialField(key)) return "secret";
  if (key === "env" && place === "mcp-server") return "secret";
  return key === "mcpServers" ? "mcp-server" : place;
}
