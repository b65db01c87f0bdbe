import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";

const sshd = "/usr/sbin/sshd";

export interface SshServer {
  /** The argv that reaches it. */
  prefix: string[];
  /** Drops every connection, with no goodbye to either side. */
  cut: () => void;
}

/** An OpenSSH server on loopback for the running test. Its keys and both configs are made in `folder`. */
export async function startSshServer(folder: string, env: Record<string, string>): Promise<SshServer> {
  if (!existsSync(sshd)) throw new Error("This test needs OpenSSH (Debian's openssh-server).");
  const at = (name: string) => join(folder, name);
  for (const key of ["host-key", "user-key"]) {
    await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);
  }

  const vacant = await listen(createServer());
  const port = portOf(vacant);
  await once(vacant.close(), "close");
  const variables = Object.entries(env).map(([name, value]) => JSON.stringify(`${name}=${value}`));
  writeFileSync(
    at("sshd_config"),
    `ListenAddress 127.0.0.1:${port}
    HostKey "${at("host-key")}"
    AuthorizedKeysFile "${at("user-key.pub")}"
    AuthenticationMethods publickey
    StrictModes no
    PermitUserRC no
    PidFile none
    SetEnv ${variables.join(" ")}`,
  );
  const { user, wrapper } = await account();
  const server = execa("unshare", [...wrapper, sshd, "-D", "-e", "-f", at("sshd_config")], { reject: false });
  onTestFinished(async () => {
    server.kill();
    await server;
  });
  await new Promise((resolve, reject) => {
    server.stderr.on("data", (log: Buffer) => log.includes("Server listening") && resolve(undefined));
    void server.then(({ stderr }) => reject(new Error(`sshd did not start: ${stderr}`)));
  });

  const line = await startLine(port);
  writeFileSync(at("known_hosts"), `box ${readFileSync(at("host-key.pub"), "utf8")}`);
  writeFileSync(
    at("ssh_config"),
    `HostName 127.0.0.1
    Port ${line.port}
    User ${user}
    HostKeyAlias box
    IdentityFile "${at("user-key")}"
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile "${at("known_hosts")}"
    BatchMode yes`,
  );
  return { prefix: ["ssh", "-F", at("ssh_config"), "box"], cut: line.cut };
}

/** Who logs in, and the namespaces in which sshd can serve them without a change to the system. */
async function account(): Promise<{ user: string; wrapper: string[] }> {
  const [, outerId = "0", count] = readFileSync("/proc/self/uid_map", "utf8").trim().split(/\s+/);
  // The harness makes an ordinary user a root in name alone, which sshd would believe.
  if (count === "1" && outerId !== "0") {
    return { user: (await execa("id", ["-nu", outerId])).stdout, wrapper: [`--map-user=${outerId}`] };
  }
  const privateRun = 'mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd && exec "$@"';
  return { user: "root", wrapper: ["--mount", "sh", "-c", privateRun, "--"] };
}

/** A relay in front of the server, which stands for the network. */
async function startLine(serverPort: number): Promise<{ port: number; cut(this: void): void }> {
  const sockets: Socket[] = [];
  const relay = await listen(
    createServer((near) => {
      const far = connect(serverPort, "127.0.0.1");
      sockets.push(...[near, far].map((socket) => socket.on("error", () => {})));
      near.pipe(far).pipe(near);
    }),
  );
  const cut = () => {
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    relay.close();
  });
  return { port: portOf(relay), cut };
}

async function listen(server: Server): Promise<Server> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

function portOf(server: Server): number {
  return (server.address() as AddressInfo).port;
}
