/** About how many bytes a value takes as JSON, found without writing it out. Keys and escapes are not counted. */
export function byteSizeOf(value: unknown): number {
  let size = 8;
  if (typeof value === "string") return size + Buffer.byteLength(value);
  if (typeof value === "object" && value !== null) {
    for (const member of Object.values(value)) size += byteSizeOf(member);
  }
  return size;
}
