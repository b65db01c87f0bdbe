import { isCredentialField } from "../secrets/credentials.js";
import { MASKED, type Mask } from "../secrets/mask.js";

/** JSON.parse takes any depth, but neither this copy nor a tap's JSON.stringify does. */
const MAX_DEPTH = 256;

/** `secret` is below a field whose every text is hidden. */
type Place = "plain" | "mcp-server" | "secret";

/** A copy of a frame with known secrets, credential fields, headers and MCP servers' variables hidden. */
export function maskFrame(frame: unknown, mask: Mask): unknown {
  const copy = (value: unknown, place: Place, depth: number): unknown => {
    if (typeof value === "string") return place === "secret" ? MASKED : mask(value);
    if (typeof value !== "object" || value === null) return value;
    if (depth > MAX_DEPTH) return "[nested too deeply]";
    if (Array.isArray(value)) return value.map((item) => copy(item, place, depth + 1));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        mask(key),
        copy(item, placeOf(key, value, place), depth + 1),
      ]),
    );
  };
  return copy(frame, "plain", 0);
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
