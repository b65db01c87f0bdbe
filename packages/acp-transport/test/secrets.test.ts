import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { childEnvironment, createMask, recordTranscript } from "../src/index.js";
import { isWindows } from "./children.js";
import { line, wire } from "./wire.js";

afterEach(() => vi.unstubAllEnvs());

function inherit(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

describe("the child's environment", () => {
  it.each([
    "ROLLCALL_API_KEY",
    "GH_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "PGPASSWORD",
    "MYSQL_PWD",
    "SENTRY_DSN",
    "STRIPE_KEY",
    "OPENAI_APIKEY",
    "npm_config_//registry.example/:_authToken",
  ])("withholds %s", (name) => {
    inherit({ [name]: "value-1234" });
    const { env, withheld, secrets } = childEnvironment();
    expect(Object.keys(env)).not.toContain(name);
    expect(withheld).toContain(name);
    expect(secrets).toContain("value-1234");
  });

  it.each([
    "GIT_CONFIG_KEY_0",
    "GIT_AUTHOR_NAME",
    "GIT_ASKPASS",
    "SSH_AUTH_SOCK",
    "XAUTHORITY",
    "OLDPWD",
    "MAX_OUTPUT_TOKENS",
    "TOKENIZERS_PARALLELISM",
    "KEYBOARD_LAYOUT",
  ])("keeps %s", (name) => {
    inherit({ [name]: "value-1234" });
    expect(childEnvironment().env[name]).toBe("value-1234");
  });

  it("withholds a URL with a password, but only masks a proxy's", () => {
    inherit({ DATABASE_URL: "postgres://me:db-pass-1@db/app", HTTPS_PROXY: "http://me:proxy-pass-1@proxy" });
    const { env, withheld, secrets } = childEnvironment();
    expect(withheld).toContain("DATABASE_URL");
    expect(env.HTTPS_PROXY).toBe("http://me:proxy-pass-1@proxy");
    expect(secrets).toEqual(expect.arrayContaining(["db-pass-1", "proxy-pass-1"]));
  });

  it("passes what is named or given, and unsets on request", () => {
    inherit({ A_TOKEN: "a", B_ONE_KEY: "b", C_TOKEN: "c", D_TOKEN: "d", NESTED: "1" });
    const { env, withheld, secrets } = childEnvironment({
      passEnv: ["A_TOKEN", "B_*"],
      env: { C_TOKEN: "explicit-123", NESTED: undefined },
    });
    expect(env).toMatchObject({ A_TOKEN: "a", B_ONE_KEY: "b", C_TOKEN: "explicit-123" });
    expect(env).not.toHaveProperty("NESTED");
    expect(withheld.filter((name) => /^[A-D]_/.test(name))).toEqual(["D_TOKEN"]);
    expect(secrets).toContain("explicit-123");
    expect(childEnvironment({ passEnv: "all" })).toMatchObject({ env: { D_TOKEN: "d" }, withheld: [] });
  });

  it.each(["1", "true", "disabled", "/home/me/key.json", "C:\\keys\\me.json"])(
    "does not mask %s",
    (value) => {
      expect(childEnvironment({ env: { SOME_CREDENTIALS: value } }).secrets).not.toContain(value);
    },
  );
});

describe("masking", () => {
  it("hides a secret that contains another, and its JSON and URL spellings", () => {
    const mask = createMask(["", "abc", 'abc"/def']);
    expect(mask('abc"/def abc\\"/def abc%22%2Fdef abc.')).toBe("*** *** *** ***.");
  });

  it("hides a very short secret only where it is a whole word", () => {
    expect(createMask(["x"])("Bearer x: no such text")).toBe("Bearer ***: no such text");
  });

  it("leaves no secret in any text", () => {
    const secret = fc.string({ minLength: 5 }).filter((text) => !text.includes("*"));
    fc.assert(
      fc.property(fc.array(secret), fc.string(), (secrets, glue) => {
        const masked = createMask(secrets)(secrets.join(glue));
        expect(secrets.filter((each) => masked.includes(each))).toEqual([]);
      }),
      { seed: 3 },
    );
  });

  it("hides credentials from the tap and not from the wire", () => {
    const seen: unknown[] = [];
    const { peer, sent } = wire({ tap: ({ frame }) => seen.push(frame) });
    const params = (hidden: string) => ({
      mcpServers: [
        { name: "files", env: [{ name: "ANY", value: hidden }] },
        { name: "web", headers: [{ name: "X-Any", value: hidden }] },
      ],
      env: [
        { name: "PAGER", value: "cat" },
        { name: "GH_TOKEN", value: hidden },
      ],
      _meta: { "api-key": hidden, accessToken: hidden, headers: { Any: hidden }, env: { XAI_KEY: hidden } },
      usage: { inputTokens: 12, token: 3 },
      authMethods: [{ id: "api-key" }],
      key: "Enter",
    });
    peer.notify("m", params("hush"));
    expect(sent()).toMatchObject([{ params: params("hush") }]);
    expect(seen).toMatchObject([{ params: params("***") }]);
  });
});

describe("a transcript", () => {
  function folder(): string {
    const path = mkdtempSync(join(tmpdir(), "transcript-"));
    onTestFinished(() => rmSync(path, { recursive: true }));
    return path;
  }

  it("holds each frame with its time and direction, for its owner alone", async () => {
    const path = join(folder(), "run.jsonl");
    writeFileSync(path, "older\n", { mode: 0o644 });
    const transcript = recordTranscript(path);
    const { peer, feed } = wire({ tap: transcript.tap });
    peer.notify("ping");
    await feed("noise\n", line({ method: "pong" }));
    await transcript.close();
    peer.notify("too late");
    expect(readFileSync(path, "utf8").replaceAll(/"t":\d+/g, '"t":0')).toBe(
      '{"t":0,"dir":"out","frame":{"jsonrpc":"2.0","method":"ping"}}\n' +
        '{"t":0,"dir":"in","frame":{"jsonrpc":"2.0","method":"pong"}}\n',
    );
    expect(statSync(path).mode & 0o777).toBe(isWindows ? 0o666 : 0o600);
  });

  it("says at once that the file cannot be opened", () => {
    expect(() => recordTranscript(join(folder(), "absent", "run.jsonl"))).toThrow(/Cannot write.*ENOENT/);
  });

  it("reports a full disk when it is closed", async ({ skip }) => {
    skip(!existsSync("/dev/full"), "needs /dev/full");
    const transcript = recordTranscript("/dev/full");
    transcript.tap({ t: 0, dir: "in", frame: {} });
    await expect(transcript.close()).rejects.toMatchObject({ code: "write-failed" });
  });
});
