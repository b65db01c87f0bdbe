import { Masker, maskJson, secretsOfSettings } from "@rollcall/helpers";
import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { childEnvironment, createMask } from "../src/index.js";
import { launchChild } from "./children.js";

afterEach(() => vi.unstubAllEnvs());

function inherit(variable: string) {
  const [name = "", value = ""] = variable.split(/=(.*)/s);
  vi.stubEnv(name, value);
  const { withheld, secrets } = childEnvironment();
  return { isWithheld: withheld.includes(name), masked: createMask(secrets)(variable), secrets, value };
}

describe("a variable", () => {
  it.each([
    ["DB_PASSWORD=hunter2", "DB_PASSWORD=***"],
    ["DB_PASSWORD_PROD=492817", "DB_PASSWORD_PROD=***"],
    ["SSHPASS=s3cr3t", "SSHPASS=***"],
    ["BW_SESSION=abc-def-1", "BW_SESSION=***"],
    ["OP_SESSION_team=abc-def-1", "OP_SESSION_team=***"],
    ["AOC_SESSION=53616c7465645f5f0a1b", "AOC_SESSION=***"],
    ["COSMOS_PRIMARY_KEY=C2y6yDjf5R2ob0N8A7Cgv30VRDJIWEHLM==", "COSMOS_PRIMARY_KEY=***"],
    ["GH=ghp_0123456789abcdefghij", "GH=***"],
    ["DB=postgres://h/db?user=u&password=p%40ss1", "DB=postgres://h/db?user=u&password=***"],
    ["DB=postgresql://u:pw@h", "DB=postgresql://u:***@h"],
    ["DB=host=h password='two words'", "DB=host=h password='***'"],
    [
      "DB=jdbc:sqlserver://h;user=u;password=s3cr3t;ssl=true",
      "DB=jdbc:sqlserver://h;user=u;password=***;ssl=true",
    ],
    ["DB=jdbc:oracle:thin:scott/tiger1@h:1521:x", "DB=jdbc:oracle:thin:scott/***@h:1521:x"],
    ["DB=Server=h;User Id=u;Pwd=secret;", "DB=Server=h;User Id=u;Pwd=***;"],
    ["DB=root:s3cr3t@tcp(h)/db", "DB=root:***@tcp(h)/db"],
    ["BLOB=AccountName=a;AccountKey=Eby8vdM02x==;", "BLOB=AccountName=a;AccountKey=***;"],
    [
      "BUS=Endpoint=sb://h/;SharedAccessKeyName=n;SharedAccessKey=k3y+=",
      "BUS=Endpoint=sb://h/;SharedAccessKeyName=n;SharedAccessKey=***",
    ],
    ["SAS=https://h/c?sv=2024&sig=abc%2Fdef", "SAS=https://h/c?sv=2024&sig=***"],
    ["REMOTE=https://t0ken-1@host/repo", "REMOTE=https://***@host/repo"],
  ])("%s is withheld and masked", (variable, masked) => {
    expect(inherit(variable)).toMatchObject({ isWithheld: true, masked });
  });

  it.each([
    "SORT_KEY=created_at",
    "CACHE_KEY=build-2024",
    "LOOKUP_KEY=customerId",
    "AUTH_METHOD=oauth-personal",
    "TOKEN_URL=https://login.example.test/oauth2/token",
    "SECRET_NAME=prod/database",
    "MAX_TOKEN=100000",
    "ROLLCALL_API_KEY=ollama",
    "ROLLCALL_API_KEY=lm-studio",
    "ROLLCALL_API_KEY=12345",
  ])("%s alters no text", (variable) => {
    expect(inherit(variable).masked).toBe(variable);
  });

  it.each([
    "REMOTE=ssh://git@host/repo",
    "REMOTE=https://alice@host/repo",
    "DB=postgres://h:5432/db?sslmode=require",
    "DESKTOP_SESSION=ubuntu",
    "WT_SESSION=0b6e5c2a-1f3d-4c5b-9a7e-2d4f6a8b0c1e",
    "PROXY_BYPASS=localhost",
    "LS_COLORS=di=01;34:*.key=00;90",
  ])("%s is inherited", (variable) => {
    expect(inherit(variable)).toMatchObject({ isWithheld: false, masked: variable });
  });

  it("whose password is a plain word has it masked after its name alone", () => {
    const mask = createMask(inherit("DB_PASSWORD=postgres").secrets);
    expect(mask("DB_PASSWORD=postgres is for postgres")).toBe("DB_PASSWORD=*** is for postgres");
  });
});

describe("the tap", () => {
  it("sees no credential of an MCP server, and all of its other settings", async () => {
    const servers = (secret: (text: string) => string) => [
      { name: "db", args: ["-y", `postgresql://u:${secret("pw")}@h/db`, "--port", "5432"] },
      {
        name: "api",
        args: [
          "--api-key",
          secret("X"),
          `--token=${secret("tok-1234")}`,
          "-e",
          `A_SECRET=${secret("abc-123")}`,
        ],
      },
      { name: "remote", args: ["--header", `X-Api-Key: ${secret("key-5678")}`] },
      { name: "web", url: `https://h/s/${secret("a1b2c3d4e5f6a7b8c9")}/mcp?t=${secret("any")}` },
    ];
    const seen: unknown[] = [];
    const peer = await launchChild({ tap: ({ frame }) => seen.push(frame) });
    const mcpServers = servers((text) => text);
    peer.addSecrets?.(mcpServers.flatMap(secretsOfSettings));
    expect(await peer.request("echo", { mcpServers })).toEqual({ mcpServers });
    expect(seen[0]).toMatchObject({ params: { mcpServers: servers(() => "***") } });
  });

  it("sees no secret that comes in pieces, and other pieces as they were", async () => {
    const pieces = ["It is", " t", "ea, to", "k-12", "34.", " t"];
    const texts: unknown[] = [];
    const peer = await launchChild({
      secrets: ["tok-1234"],
      tap: ({ frame }) => Object(frame).method === "say" && texts.push(Object(frame).params.content.text),
    });
    const frames = pieces.map((text) =>
      JSON.stringify({ jsonrpc: "2.0", method: "say", params: { content: { text } } }),
    );
    await peer.request("print", { stdout: `${frames.join("\n")}\n` });
    expect(texts).toEqual(["It is", " tea, ***.", "", "", "", " t"]);
  });
});

describe("any secrets", () => {
  const word = (minLength: number) =>
    fc.string({ unit: fc.constantFrom("a", "b", "-"), minLength, maxLength: 7 });

  it("are masked alike, wherever a stream is cut", () => {
    const property = fc.property(
      fc.array(word(5), { maxLength: 3 }),
      fc.array(word(0)),
      (secrets, pieces) => {
        const masker = new Masker(secrets);
        const filter = masker.filter();
        expect(pieces.map((piece) => filter.push(piece)).join("") + filter.end()).toBe(
          masker.mask(pieces.join("")),
        );
      },
    );
    fc.assert(property, { seed: 5, numRuns: 500 });
  });

  it("that only their shape gives away are masked in pieces too", () => {
    const filter = new Masker([], { keyShapes: true }).filter();
    const pieces = ["Use", " s", "k-0123456789", "abcdefgh", " now"].map((piece) => filter.push(piece));
    expect(pieces).toEqual(["Use", " ", "", "", "*** now"]);
  });

  it("leave the names, numbers and settings of JSON alone", () => {
    const event = { type: "usage", model: "llama3", usage: { contextUsed: 123456, done: true, cost: null } };
    const parts = JSON.stringify(event);
    const part = fc
      .tuple(fc.nat(parts.length), fc.nat(15))
      .map(([at, length]) => parts.slice(at, at + length));
    fc.assert(
      fc.property(fc.array(part), (secrets) => {
        expect(maskJson(event, new Masker(secrets))).toEqual(event);
      }),
      { seed: 6 },
    );
  });

  it("are in no text of masked JSON", () => {
    const property = fc.property(
      fc.stringMatching(/^[a-z]{3}[-"\\][a-z\d]{4}$/),
      fc.string(),
      (secret, around) => {
        const text = around + secret + around;
        const masked = maskJson(
          { text, call: { input: { [text]: [text], type: text } } },
          new Masker([secret]),
        );
        expect(JSON.stringify(masked)).not.toContain(JSON.stringify(secret).slice(1, -1));
      },
    );
    fc.assert(property, { seed: 7 });
  });
});
