import type { DeclaredCapabilities, Timeouts } from "@rollcall/acp-client";
import { isFields } from "@rollcall/acp-transport/internal";
import type { EngineProfile } from "../profile.js";
import { listOf, objectOf, oneOf, recordOf, type Shape, shape, typed } from "./shapes.js";

type Fields<Type> = Record<keyof Type, Shape>;

/** An id also names a folder and stands on a command line. */
const idPattern = /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u;

export function profileShape(): Shape {
  const text = typed("string");
  const number = typed("number");
  const flag = typed("boolean");
  const name = shape("a string that is not empty", (value) => typeof value === "string" && value !== "");

  const flags = {
    fork: flag,
    loadSession: flag,
    resume: flag,
    list: flag,
    close: flag,
    delete: flag,
    promptImage: flag,
    promptAudio: flag,
    embeddedContext: flag,
    mcpHttp: flag,
    mcpSse: flag,
  };
  const range = { capability: oneOf(...Object.keys(flags)), from: name, to: name };
  const capabilities: Fields<DeclaredCapabilities> = {
    ...flags,
    unadvertised: listOf(objectOf(range, ["capability", "from"])),
  };
  const timeouts: Fields<Timeouts> = {
    initializeMs: number,
    sessionMs: number,
    requestMs: number,
    idleMs: number,
    turnMs: number,
    cancelMs: number,
  };
  const profile: Fields<EngineProfile> = {
    id: shape(
      "up to 64 letters, digits, spaces, dots, dashes and underscores, with a letter or a digit first",
      (value) => typeof value === "string" && idPattern.test(value),
    ),
    label: name,
    command: name,
    args: listOf(text),
    protocolVersion: number,
    capabilities: objectOf(capabilities),
    source: oneOf("measured", "documented"),
    install: objectOf({ command: name, npmPackage: name, dirs: listOf(name), minNode: name }, ["command"]),
    env: recordOf(text),
    passEnv: listOf(name),
    bridges: objectOf({ files: flag, terminal: flag }),
    timeouts: objectOf(timeouts),
    limits: listOf(objectOf({ id: name, text: name }, ["id", "text"])),
    dialect: shape("an object", isFields),
    takes: objectOf({
      apiKey: flag,
      apis: listOf(oneOf("chat-completions", "responses", "messages", "generate-content")),
      needsModel: flag,
    }),
    launch: typed("function"),
  };
  return objectOf(profile, ["id", "command"]);
}
