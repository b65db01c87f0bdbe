import { mkdirSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Notices } from "../src/notices.js";
import { parentProxy } from "../src/plan/hosts.js";
import { planSandbox } from "../src/plan/plan.js";
import { lineSettings, mavenSettings, npmSettings } from "../src/plan/without-secrets.js";
import { cannotStart } from "../src/requirements.js";
import { markedProcesses } from "../src/supervisor/processes.js";
import { programsFolder } from "../src/supervisor-process.js";
import { freshFolders } from "./inside.js";
import { asMacOs } from "./seatbelt.js";
import { onLinux } from "./support.js";

describe("settings keep their registry and lose their secrets", () => {
  const url = "https://registry.example.com/a";
  const login = "https://me:SECRET@registry.example.com/a";
  test.for([
    [npmSettings, `registry = ${login}\n//registry.example.com/:_authToken=SECRET\n_auth="SECRET"`],
    [npmSettings, `@a:registry=${url} ; SECRET\r\n# _authToken=SECRET\r\nkey=SECRET\r\nproxy=${login}`],
    [lineSettings, `[global]\nextra-index-url =\n    ${login}\n; index-url = ${login}`],
    [lineSettings, `[registries.a]\nindex = "${url}" # SECRET\ntoken = "SECRET"\nb.token = """\nSECRET\n"""`],
    [
      lineSettings,
      `[registries]\na = { token = "SECRET", index = "${url}" }\nb = { url = "a", password = 'SECRET' }`,
    ],
    [
      lineSettings,
      `npmRegistryServer: ${url}\nnpmScopes:\n  a:\n    npmAuthToken: SECRET\n    npmAuthIdent: "me:SECRET"`,
    ],
    [lineSettings, `npmRegistryServer: ${url}\nnpmAuthToken: >-\n  SECRET\nenableColors: true`],
    [lineSettings, `registry "${url}"\n"//registry.example.com/:_authToken" "SECRET"`],
    [
      mavenSettings,
      `<settings><servers><server><a>SECRET</a></server></servers><url>${login}</url></settings>`,
    ],
    [
      mavenSettings,
      `<settings><!-- SECRET --><url>${url}</url><gpg.passphrase>SECRET</gpg.passphrase></settings>`,
    ],
  ] as const)("%# of the examples", ([clean, text]) => {
    expect(clean(text)).toContain(url);
    expect(clean(text)).not.toContain("SECRET");
  });

  test("whatever the order, spacing and line ends", () => {
    let seed = 1;
    const pick = <T>(list: readonly T[]) => {
      seed = (seed * 48_271) % 2_147_483_647;
      return list[seed % list.length] as T;
    };
    for (let round = 0; round < 300; round++) {
      const secret = () =>
        `${pick(["", "# ", "  "])}${pick(["_authToken", "//a/:_password", "token", "_auth"])}`;
      const line = () =>
        pick([`${secret()}${pick(["=", " = "])}${pick(["SECRET", '"SECRET"'])}`, "", "fund=false"]);
      const text = [line(), line(), `registry=${login}`, line()].join(pick(["\n", "\r\n"]));
      for (const clean of [npmSettings, lineSettings]) {
        expect(clean(text)).toContain(`registry=${url}`);
        expect(clean(text)).not.toContain("SECRET");
      }
    }
  });
});

describe.runIf(onLinux)("the notice for an error", () => {
  async function noticesFor(output: string, tail?: string) {
    const { root, home, workspace } = freshFolders();
    mkdirSync(`${root}/private`);
    const { plan } = await planSandbox(
      { cwd: workspace, env: { HOME: home } },
      { folder: `${root}/private`, programs: programsFolder },
    );
    const texts: string[] = [];
    const notices = new Notices(plan, [], { onNotice: ({ text }) => texts.push(text.replace(/.*add /, "")) });
    notices.readOutput(output.replaceAll("WORKSPACE", workspace), workspace, tail);
    notices.checkProxy();
    return texts.map((text) => text.replace(root, "ROOT"));
  }

  test("joins an error that comes in two writes, and takes no path from one whose start is cut off", async () => {
    const advice = ["--allow-write /usr"];
    expect(await noticesFor(": Read-only file system", "touch: cannot touch '/usr/a'")).toEqual(advice);
    expect(await noticesFor(", open '/usr/a'", "EROFS: read-only file system")).toEqual(advice);
    expect(await noticesFor("Done\n", "/usr/a': Read-only file system\n")).toEqual([]);
  });

  test.for([
    ["sh: 1: cannot create ../outside/a: Read-only file system", "--allow-write ROOT/outside"],
    ["touch: cannot touch '/usr/a b': Read-only file system", "--allow-write /usr"],
    ["zsh: read-only file system: /usr/a", "--allow-write /usr"],
    ["OSError: [Errno 30] Read-only file system: '/usr/a'", "--allow-write /usr"],
    ["java.io.FileNotFoundException: /usr/a (Read-only file system)", "--allow-write /usr"],
    [
      "failed to create directory `/usr/a`\n\nCaused by:\n  Read-only file system (os error 30)",
      "--allow-write /usr",
    ],
    [
      JSON.stringify({ text: "Ran\nError: EROFS: read-only file system, open '/usr/a'\nat /b/c.js" }),
      "--allow-write /usr",
    ],
    ["fatal: Unable to create 'WORKSPACE/.git/index.lock': Read-only file system", "--allow-write .git"],
    ["Error: listen EPERM: operation not permitted /tmp/a.pipe", "--allow-sockets"],
    [
      "    _socket.socket.__init__(self)\nPermissionError: [Errno 1] Operation not permitted",
      "--allow-sockets",
    ],
  ] as const)("%j names %s", async ([output, flag]) => {
    expect(await noticesFor(output)).toEqual([flag]);
  });

  test.for([
    'if (error.code === "EROFS") return;',
    "cat: WORKSPACE/a: No such file or directory",
    "chown: changing ownership of '/usr/a': Operation not permitted",
  ])("%j has none", async (output) => {
    expect(await noticesFor(output)).toEqual([]);
  });

  test("a SOCKS proxy is not passed over in silence", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of Object.keys(process.env).filter((each) => /_proxy$/i.test(each))) vi.stubEnv(name, "");
    vi.stubEnv("all_proxy", "socks5h://127.0.0.1:9");
    expect(await noticesFor("")).toEqual([expect.stringContaining("cannot use the proxy in all_proxy")]);
  });
});

test("a proxy in ALL_PROXY is used, unless a more exact variable has one", () => {
  expect(parentProxy({ ALL_PROXY: "http://a:1", https_proxy: "b:2", HTTP_PROXY: "socks5://c:3" })).toEqual({
    env: { HTTP_PROXY: "http://a:1", HTTPS_PROXY: "b:2" },
  });
});

describe("on macOS", () => {
  test("a detached command is found by its variables, and its children by their parent", () => {
    const listing = `  10     1 node supervisor.cjs /t/box TMPDIR=/t/box
  20     1 node server.js TMPDIR=/t/box/tmp
  19    21 sleep 600
  21    20 sh -c sleep
  30     1 node other.js TMPDIR=/t/other/tmp`;
    expect(markedProcesses(listing, "/t/box")).toEqual([20, 21, 19]);
  });

  test("the hint for a failed start is its own", async () => {
    expect((await asMacOs(async () => cannotStart("it failed"))).hint).toContain("sandbox-exec");
  });
});
