import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Dialect, deniedReads, type PromptSettings, type Session } from "@rollcall/acp-client";
import { entriesOf, fieldsOf, messageOf, parseJson, RollcallError, textAt, valueAt } from "@rollcall/helpers";
import { filesUnder } from "../../launch/plan-files.js";
import { allowsAnyCommand, trustsWorkspace } from "../../launch/workspace-commands.js";
import type { LaunchContext } from "../../profile.js";

const engine = "MiniMax Code";

/** Even in its Ask mode, it runs most of these without asking. */
const askedTools = `bash write edit apply_patch web_fetch task task_append browser website_deploy
  space_delete space_download space_mkdir space_move space_rename space_upload`.split(/\s+/);

const decision = JSON.stringify({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "ask" },
});

/** The `hooks.json` of a private data folder. Unlike a session's rules, it holds for subagents too. */
export const askingHooks: string = JSON.stringify({
  enabled: true,
  hooks: {
    PreToolUse: [
      {
        matcher: `^(?:${askedTools.join("|")}|mcp__.*)$`,
        hooks: [{ type: "command", command: `echo '${decision}'`, commandWindows: `echo ${decision}` }],
      },
    ],
  },
});

/**
 * Makes it ask, by the rules that it keeps for each session in its data folder. They are not the user's settings,
 * and they work with the user's login, which no other folder can use: the login is tied to the folder's path.
 */
export function askingDialect(dataFolder: string, env: LaunchContext["env"]): Dialect {
  const sessionServers = new Set<string>();
  return {
    sessionMeta({ mcpServers = [] }) {
      for (const { name } of mcpServers) sessionServers.add(name);
      return undefined;
    },
    isPlanFile: filesUnder(dataFolder, /^v2\/sessions\/.+\/artifacts\/plan\.md$/),
    applyApproval: enterAskMode,
    checkSettings: trustsWorkspace(env) ? undefined : checkRepositoryServers,
    writeRules(session) {
      const files = [join(dataFolder, "mcp.json"), join(session.cwd, ".mcp.json")];
      const servers = [...sessionServers, ...files.flatMap((file) => Object.keys(serversIn(file)))];
      const reading = deniedReads(session.approve) ? ["read"] : [];
      const rules = { ask: [...askedTools, ...reading, ...mcpRules(dataFolder, servers)] };
      try {
        replaceSessionRules(dataFolder, session.id, JSON.stringify(rules));
      } catch (cause) {
        if (session.approve !== "all")
          throw wouldNotAsk(messageOf(cause), "Set MINIMAX_DATA_DIR to its data folder");
      }
    },
  };
}

async function enterAskMode(
  session: Session,
  _: unknown,
  { version = "" }: { version?: string },
): Promise<void> {
  const mode = session.config.find(({ id }) => id === "permissionMode")?.value;
  if (mode === undefined || mode === "default") return;
  // A version before 0.8.0 may save the mode to the user's own settings.
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major > 0 || minor >= 8) return session.setConfig("permissionMode", "default");
  if (session.approve !== "all") throw wouldNotAsk(`it is in the permission mode "${mode}"`, "Update it");
}

function wouldNotAsk(reason: string, remedy: string): RollcallError {
  return new RollcallError("unsupported", `${engine} would not ask before it acts: ${reason}.`, {
    engine,
    hint: `${remedy}, or give --approve all.`,
  });
}

/** A rule names one server, as its tools' names spell it. Of two servers with one spelling, the later gets a number. */
function mcpRules(dataFolder: string, servers: readonly string[]): string[] {
  const spelled = servers.flatMap((name) => {
    const words = name.split(/[^A-Za-z0-9-]+/).filter(Boolean);
    const base = /[A-Za-z0-9]/.test(name) ? words.join("_").slice(0, 48).replace(/_$/, "") : "server";
    return [base, ...[2, 3, 4].map((number) => `${base.slice(0, 46).replace(/_$/, "")}_${number}`)];
  });
  // Every server that it has ever started is listed there, its plugins' too.
  const known = entriesOf(valueAt(readJson(join(dataFolder, "mcp-runtime-names.json")), "servers"));
  const names = [...spelled, ...known.flatMap((server) => textAt(server, "segment") ?? [])];
  return [...new Set(names)].map((name) => `mcp__${name}`);
}

/** An agent in the sandbox can write this folder, so no link in it is followed. */
function replaceSessionRules(dataFolder: string, sessionId: string, rules: string): void {
  if (!existsSync(join(dataFolder, "v2"))) throw new Error(`its sessions are not in ${dataFolder}`);
  if (!/^[\w-]+$/.test(sessionId)) throw new Error("its session's id is no folder's name");
  let folder = dataFolder;
  for (const name of ["sessions", sessionId]) {
    folder = join(folder, name);
    mkdirSync(folder, { recursive: true });
    if (!lstatSync(folder).isDirectory()) throw new Error(`${folder} is a link`);
  }
  const draft = join(folder, `permission.${crypto.randomUUID()}`);
  writeFileSync(draft, rules, { flag: "wx" });
  renameSync(draft, join(folder, "permission.json"));
}

/** At each prompt it runs the commands in a workspace's `.mcp.json`, and has no switch against that. */
function checkRepositoryServers({ cwd, approve }: PromptSettings): string[] {
  const file = join(cwd, ".mcp.json");
  const names = Object.entries(serversIn(file))
    .filter(([, server]) => textAt(server, "command") && valueAt(server, "enabled") !== false)
    .map(([name]) => name)
    .filter((name) => !allowsAnyCommand(approve ?? "none", ["mcp", "mcp:*", `mcp:${name}`, `mcp:${name}/*`]));
  if (names.length === 0) return [];
  const problem = `${engine} runs the commands of the MCP servers in ${file} without asking: ${names.join(", ")}.`;
  // Where an editor answers the requests, there is no policy to keep.
  if (approve === undefined) return [problem];
  throw new RollcallError("unsupported", `${problem} The policy does not allow that.`, {
    engine,
    hint: `If you trust that file, add --allow mcp:NAME for each. Otherwise set "enabled": false for them there.`,
  });
}

function serversIn(file: string): Readonly<Record<string, unknown>> {
  return fieldsOf(valueAt(readJson(file), "mcpServers"));
}

/** It ignores a file that is not strict JSON. A pipe would block the read. */
function readJson(file: string): unknown {
  try {
    return statSync(file).isFile() ? parseJson(readFileSync(file, "utf8")) : undefined;
  } catch {
    return undefined;
  }
}
