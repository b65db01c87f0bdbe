// What each engine's sandbox would allow on macOS. The profile is read as data, so this runs on Linux too.
import { existsSync, mkdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { asMacOs, seatbeltOf } from "../../acp-sandbox/test/seatbelt.js";
import { makeFolders, plant } from "../../acp-sandbox/test/support.js";
import { connectOptions, type EngineOptions, type EngineProfile, engines } from "../src/index.js";
import { confineOptions } from "../src/launch/confinement.js";

const measured = engines.filter(({ source }) => source === "measured");
const engine = (id: string) => measured.find((each) => each.id === id) as EngineProfile;

async function onMac(profile: EngineProfile, given: EngineOptions = {}) {
  const folders = makeFolders();
  onTestFinished(folders.remove);
  const { root, home, workspace } = folders;
  const stateDir = `${home}/Library/Application Support/rollcall`;
  plant(`${home}/.other-engine/login`, "");
  mkdirSync(`${workspace}/.opencode`);
  const options = { cwd: workspace, env: { HOME: home }, stateDir, sandbox: true, ...given };
  const launch = await asMacOs(() => connectOptions(profile, options));
  const needs = await confineOptions(profile, launch, options);
  return { ...folders, stateDir, launch, needs, ...(await seatbeltOf(needs, `${root}/private`)) };
}

describe.skipIf(process.platform === "win32")("on macOS", () => {
  const ways = measured.flatMap((profile) => {
    const api = profile.takes?.apis?.[0];
    const endpoint = { url: "http://127.0.0.1:9/v1", api, model: "a-model", apiKey: "a-dummy-key" };
    return [
      [profile.id, "its login", {}] as const,
      ...(api ? [[profile.id, "an endpoint", { endpoint }] as const] : []),
    ];
  });

  test("the files that may not be read are hidden, and a write among them fails", async () => {
    const { workspace: cwd, home, remove } = makeFolders();
    onTestFinished(remove);
    const denied = [`${cwd}/.env`, `${cwd}/app/.env`, `${cwd}/app/keys`, `${home}/notes/a.txt`];
    for (const path of [
      ...denied.slice(0, 2),
      `${cwd}/app/keys/a`,
      `${cwd}/keys/a`,
      `${home}/notes/a.txt`,
      `${home}/notes/a.md`,
    ])
      plant(path, "");
    const denyRead = [".env", "app/keys/**", `${home}/notes/*.txt`, "missing"];
    const needs = await confineOptions(engine("kimi"), { command: "kimi", cwd }, { sandbox: true, denyRead });
    const ofTest = (paths: readonly string[] = []) =>
      paths.filter((path) => path.startsWith(cwd) || path.startsWith(`${home}/notes`));
    expect(ofTest(needs.hiddenPaths).sort()).toEqual(denied.sort());
    expect(ofTest(needs.stateFolders)).toEqual([`${cwd}/app/keys`]);
  });

  test.for(ways)("%s with %s reads and writes its own folders, and no others", async ([id, , options]) => {
    const { allows, needs, home, workspace, stateDir, setup } = await onMac(engine(id), options);
    const folders = needs.dataFolders ?? [];
    const writable = folders.filter(({ protect }) => !protect?.includes("./")).map(({ path }) => path);
    const own = [workspace, setup.variables.TMPDIR, needs.cacheDir, ...writable].map(
      (folder) => `${folder}/a`,
    );
    const needed = [...own, ...folders.map(({ path }) => `${path}/a`), ...(needs.neededPaths ?? [])];
    expect(needed.filter((path) => !allows("file-read-data", path))).toEqual([]);
    expect(
      own.filter((path) => !allows("file-write-data", path) || !allows("file-write-create", path)),
    ).toEqual([]);

    const others = id === "codex" ? ".claude/.credentials.json" : ".codex/auth.json";
    const secrets = [
      `${home}/.ssh/id_ed25519`,
      `${home}/${others}`,
      `${home}/Library/Keychains/login.keychain-db`,
    ];
    const state = ["conversations/a", "tasks/a", "engines/other/home/a"].map((path) => `${stateDir}/${path}`);
    expect([...secrets, ...state].filter((path) => allows("file-read-data", path))).toEqual([]);
    const settings = folders.flatMap(({ path, protect = [] }) =>
      protect.map((name) => `${path}/${name.replace(/^\.\//, "").replace(/(^|\/)$/, "$1a")}`),
    );
    const closed = [`${home}/a`, `${workspace}/.git/config`, `${workspace}/.envrc`, ...settings];
    expect(closed.filter((path) => allows("file-write-data", path))).toEqual([]);
  });

  test("loopback is open, certificates come from a file, and git works in the temporary folder", async () => {
    const { text, setup, allows } = await onMac(engine("opencode"));
    expect(text).toContain('(allow network-bind (local ip "*:*"))');
    expect(text).toContain('(allow network-outbound (remote ip "localhost:*"))');
    expect(text).not.toMatch(/\(allow network\*\)|AF_UNIX/);
    expect(setup.variables.NO_PROXY).toBe("localhost,127.0.0.1,::1");
    expect(setup.variables.SSL_CERT_FILE ?? process.env.SSL_CERT_FILE).toBe(
      process.env.SSL_CERT_FILE ?? "/etc/ssl/cert.pem",
    );
    expect(allows("file-write-create", `${setup.variables.TMPDIR}/a/.git/hooks/pre-push.sample`)).toBe(true);
  });

  test("sockets are allowed only where the agent can write", async () => {
    const { text, workspace } = await onMac(engine("kimi"), { sandbox: { allowSockets: true } });
    expect(text).toContain(`(remote unix-socket (subpath "${workspace}"))`);
    expect(text).not.toContain("path-regex");
  });

  test.for([
    ["copilot", "home/.copilot/config.json"],
    ["opencode", "home/.config/opencode/.gitignore"],
    ["opencode", "work [1]/.opencode/.gitignore"],
    ["kilo", "home/.config/kilo/.gitignore"],
  ] as const)("%s finds %s at its first start", async ([id, path]) => {
    expect(existsSync(`${(await onMac(engine(id))).root}/${path}`)).toBe(true);
  });

  test.for([
    ["claude", "CLAUDE_CODE_OAUTH_TOKEN"],
    ["copilot", "COPILOT_GITHUB_TOKEN"],
  ] as const)("the error for %s's hidden login names %s, which reaches it", async ([id, variable]) => {
    const { launch } = await onMac(engine(id));
    expect(launch.dialect?.keyHint).toContain(variable);
    expect([launch.passEnv ?? []].flat().some((name) => variable.startsWith(name.replace(/\*$/, "")))).toBe(
      true,
    );
  });

  test("logins' hosts are allowed, and telemetry is blocked without a notice", async () => {
    const { needs } = await onMac(engine("opencode"));
    expect(needs.allowHosts).toEqual(expect.arrayContaining(["auth.openai.com", "*.githubcopilot.com"]));
    expect(["kimi", "codex", "claude"].flatMap((id) => engine(id).sandbox?.quietHosts)).toEqual(
      expect.arrayContaining([
        "telemetry-logs.kimi.com",
        "ab.chatgpt.com",
        "http-intake.logs.us5.datadoghq.com",
      ]),
    );
  });
});
