import { Writable } from "node:stream";

let reserved: Writable | undefined;

/** Returns the only stream that still leads to stdout. Whatever else is printed there goes to stderr from now on. */
export function reserveStdout(): Writable {
  if (reserved) return reserved;
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  // A failed write reaches its callback too.
  stdout.on("error", () => {});
  reserved = new Writable({
    decodeStrings: false,
    writev: (chunks, done) => void write(chunks.map(({ chunk }) => chunk).join(""), done),
  });
  return reserved;
}
