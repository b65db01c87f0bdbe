import { Writable } from "node:stream";

let reserved: Writable | undefined;

/** The one way to this process's stdout from now on: whatever else is printed there goes to stderr. */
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
