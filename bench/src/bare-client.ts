import type { Readable, Writable } from "node:stream";

export type Request = <Result>(method: string, params: object) => Promise<Result>;

/** The least that a client can do: split lines, parse them and match ids. It checks nothing. */
export function bareClient<Params>(
  { stdin, stdout }: { stdin: Writable; stdout: Readable },
  onNotification: (params: Params) => void = () => {},
): Request {
  const pending = new Map<number, (result: never) => void>();
  let lastId = 0;
  let unfinished = "";

  stdout.setEncoding("utf8").on("data", (chunk: string) => {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end !== -1; end = chunk.indexOf("\n", start)) {
      const frame = JSON.parse(unfinished + chunk.slice(start, end));
      unfinished = "";
      start = end + 1;
      if (frame.method) onNotification(frame.params);
      else {
        pending.get(frame.id)?.(frame.result as never);
        pending.delete(frame.id);
      }
    }
    unfinished += chunk.slice(start);
  });

  return (method, params) =>
    new Promise((resolve) => {
      pending.set(++lastId, resolve);
      stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: lastId, method, params })}\n`);
    });
}
