import { InvalidArgumentError } from "commander";
import type { Flag } from "./types.js";

/** Node's timers overflow past this. */
const maxSeconds = Math.floor(2 ** 31 / 1000);

export function seconds(value: string): number {
  if (/^\d*\.?\d+$/.test(value) && Number(value) <= maxSeconds) return Number(value);
  throw new InvalidArgumentError(`Give a number of seconds, such as 90 or 0.5, up to ${maxSeconds}.`);
}

/** An unset variable in a script leaves an empty path, which must not come to mean the current folder. */
export function path(value: string): string {
  if (value) return value;
  throw new InvalidArgumentError("The path is empty.");
}

function protocolVersion(value: string): number {
  if (value === "1" || value === "2") return Number(value);
  throw new InvalidArgumentError("Rollcall speaks versions 1 and 2 of the protocol.");
}

export const setupFlags: readonly Flag[] = [
  { syntax: "--config <file>", help: "read this config file in place of your own" },
  { syntax: "--plugin <module>", help: "load a plugin", repeatable: true },
];

export const jsonFlag: Flag = { syntax: "--json", help: "print JSON" };

export const protocolFlag: Flag = {
  syntax: "--protocol <n>",
  help: "the ACP version to offer: 1, or 2 (a preview)",
  parse: protocolVersion,
};

export const formatFlag: Flag = {
  syntax: "--format <format>",
  help: "what to print, by default text",
  choices: ["text", "quiet", "json", "result"],
};
