import { readFile, writeFile } from "node:fs/promises";
import { sep } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { execa } from "execa";

export interface SdkEditor {
  capabilities: acp.AgentCapabilities | undefined;
  updates: acp.SessionUpdate[];
  asked: acp.RequestPermissionRequest[];
  /** The paths that the editor wrote for the agent. */
  written: string[];
  /** The name of the option to press. Default: the first that allows once. */
  press: string | undefined;
  prompt(text: string): Promise<acp.PromptResponse>;
  setMode(modeId: string): Promise<unknown>;
}

/** A plain editor on the official SDK, which keeps to its project's files. Resolves with the agent's exit code. */
export async function withSdkEditor(
  [command = "", ...args]: readonly string[],
  { cwd, env }: { cwd: string; env: Record<string, string> },
  work: (editor: SdkEditor) => Promise<void>,
): Promise<number | undefined> {
  const child = execa(command, args, {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    buffer: false,
    stderr: "ignore",
  });
  const seen: Pick<SdkEditor, "updates" | "asked" | "written" | "press"> = {
    updates: [],
    asked: [],
    written: [],
    press: undefined,
  };
  const inProject = (path: string) => {
    if (path.startsWith(cwd + sep)) return path;
    throw acp.RequestError.resourceNotFound(path);
  };

  const app = acp
    .client({ name: "plain-editor" })
    .onNotification("session/update", ({ params }) => void seen.updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      seen.asked.push(params);
      const option = params.options.find(({ name, kind }) =>
        seen.press ? name === seen.press : kind === "allow_once",
      );
      return {
        outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
      };
    })
    .onRequest("fs/read_text_file", async ({ params: { path } }) => ({
      content: await readFile(inProject(path), "utf8").catch(() => {
        throw acp.RequestError.resourceNotFound(path);
      }),
    }))
    .onRequest("fs/write_text_file", async ({ params: { path, content } }) => {
      await writeFile(inProject(path), content);
      seen.written.push(path);
      return {};
    });

  const stream = acp.ndJsonStream(
    Writable.toWeb(child.stdin),
    Readable.toWeb(child.stdout) as ReadableStream,
  );
  try {
    await app.connectWith(stream, async (agent) => {
      const clientCapabilities: acp.ClientCapabilities = { fs: { readTextFile: true, writeTextFile: true } };
      const { agentCapabilities } = await agent.request<acp.InitializeResponse>("initialize", {
        protocolVersion: 1,
        clientCapabilities,
      });
      const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
      await work(
        Object.assign(seen, {
          capabilities: agentCapabilities,
          prompt: (text: string) =>
            agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }),
          setMode: (modeId: string) => agent.request("session/set_mode", { sessionId, modeId }),
        }),
      );
    });
  } finally {
    child.stdin.end();
  }
  return (await child).exitCode;
}
