import { isAbsolute } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { engineFields } from "@rollcall/engine-profiles/internal";
import type { Recipe, ToolUse } from "@rollcall/engine-profiles/recipes";
import { isFields, readUserFile } from "@rollcall/helpers";
import * as z from "zod/mini";
import { Finding } from "../checks/check.js";
import { fillIn } from "../lab/lab.js";
import { parseWithSchema } from "./jsonc.js";

const name = z.string().check(z.minLength(1));
const object = z.record(z.string(), z.unknown());

/** A setting is text. Anything else is written as JSON, so that nobody has to escape JSON inside JSON. */
const setting = z.pipe(
  z.unknown().check(z.refine((value) => value !== null, "cannot be null")),
  z.transform((value) => (typeof value === "string" ? value : JSON.stringify(value))),
);

const staysInside = (path: string) =>
  path !== "" && !isAbsolute(path) && !/^~|(^|[/\\])\.\.([/\\]|$)/.test(path);
const files = z
  .record(z.string(), setting)
  .check(
    z.refine((all) => Object.keys(all).every(staysInside), "each path must be relative, with no ~ or .."),
  );

const toolUse = z.strictObject({ name, input: object });

/** A tool that leaves out a placeholder would fail its checks, and the agent would get the blame. */
function toolWith(...placeholders: string[]) {
  const uses = (placeholder: string) =>
    z.refine<ToolUse>(
      (tool) => JSON.stringify(tool).includes(placeholder),
      `its input must use ${placeholder}`,
    );
  return z.optional(toolUse.check(...placeholders.map(uses)));
}

const { bridges, limits } = engineFields();

const recipeFile = z.strictObject({
  api: z.optional(z.enum(["chat-completions", "responses", "messages", "generate-content"])),
  basePath: z.optional(z.string()),
  models: z.array(name).check(z.minLength(1), z.maxLength(2)),
  env: z.optional(z.record(z.string(), setting)),
  files: z.optional(files),
  fewerRetries: z.optional(files),
  bridges: z.optional(bridges),
  limits: z.optional(limits),
  tools: z.optional(
    z.strictObject({
      read: toolWith("{path}"),
      write: toolWith("{path}", "{content}"),
      edit: toolWith("{path}", "{newText}"),
      shell: toolWith("{command}"),
      subagent: toolWith("{prompt}"),
      mcp: z.optional(z.array(toolUse).check(z.minLength(1))),
    }),
  ),
});

/** Reads a recipe from a JSONC file, in which each tool's call is a template. Rejects with `invalid-recipe`. */
export async function readRecipe(file: string): Promise<Recipe> {
  const code = "invalid-recipe";
  const hint = `A recipe's keys are: ${Object.keys(recipeFile.shape).join(", ")}. See docs/verify-your-agent.md.`;
  const text = await readUserFile(file, code);
  if (text === undefined) throw new RollcallError(code, `There is no file ${file}`, { hint });
  const {
    api = "chat-completions",
    basePath,
    models,
    tools = {},
    ...rest
  } = parseWithSchema({ name: file, text, code, hint }, recipeFile);

  function call(tool: "read" | "write" | "edit" | "shell", values: Record<string, string>): ToolUse {
    if (!tools[tool]) throw new Finding("untested", `The recipe has no ${tool} tool.`);
    return fillTemplate(tools[tool], values) as ToolUse;
  }
  const { mcp, subagent } = tools;
  return {
    ...rest,
    api,
    basePath: basePath ?? (api === "chat-completions" || api === "responses" ? "/v1" : ""),
    models: [models[0] ?? "", models[1]],
    tools: {
      read: (path) => call("read", { path }),
      write: (path, content) => call("write", { path, content }),
      edit: (path, oldText, newText) => call("edit", { path, oldText, newText }),
      shell: (command) => call("shell", { command }),
      subagent: subagent && ((prompt) => fillTemplate(subagent, { prompt }) as ToolUse),
      mcp:
        mcp &&
        ((server, tool, input) =>
          fillTemplate(mcp, { server, tool, input: JSON.stringify(input) }) as ToolUse[]),
    },
  };
}

/** Fills in every string, at any depth. A string that is just `{input}` becomes that object. */
function fillTemplate(template: unknown, values: Record<string, string>): unknown {
  if (template === "{input}" && values.input) return JSON.parse(values.input);
  if (typeof template === "string") return fillIn(template, values);
  if (Array.isArray(template)) return template.map((item) => fillTemplate(item, values));
  if (!isFields(template)) return template;
  return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, fillTemplate(item, values)]));
}
