import { once } from "node:events";
import { request } from "node:http";
import { createServer, type Socket } from "node:net";

/**
 * On Linux the sandbox has a loopback of its own, and most programs never use a proxy for loopback. This listens
 * on the port inside, and carries each connection out through the sandbox's proxy, which decides on it.
 */
export async function forwardPort(host: string, port: number): Promise<void> {
  const listen = (address: string) => {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) =>
      tunnel(client, `${host}:${port}`),
    );
    return once(server.listen(port, address), "listening");
  };
  await listen(host === "localhost" ? "127.0.0.1" : host.replace(/^\[|\]$/g, ""));
  // The name can stand for either address, and a machine may lack the second.
  if (host === "localhost") await listen("::1").catch(() => {});
}

function tunnel(client: Socket, target: string): void {
  const proxy = new URL(process.env.HTTP_PROXY ?? "");
  const login = btoa(decodeURIComponent(`${proxy.username}:${proxy.password}`));
  const drop = () => client.destroy();
  client.on("error", drop);
  request({
    host: "127.0.0.1",
    port: proxy.port,
    method: "CONNECT",
    path: target,
    headers: { "proxy-authorization": `Basic ${login}` },
    agent: false,
  })
    .on("error", drop)
    .on("connect", (response, server, head) => {
      server.on("error", drop);
      if (response.statusCode !== 200 || client.destroyed) {
        server.destroy();
        return drop();
      }
      client.once("close", () => server.destroy()).write(head);
      client.pipe(server.setNoDelay()).pipe(client);
    })
    .end();
}
