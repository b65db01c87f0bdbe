import { basename } from "node:path";

/** How many of the arguments belong to `npx -y PACKAGE` or `uvx PACKAGE`, and not to the agent that it runs. */
export function countRunnerArguments(command: string, args: readonly string[]): number {
  if (!/^(?:npx|uvx)(?:\.cmd|\.exe)?$/i.test(basename(command))) return 0;
  return args.findIndex((arg) => !arg.startsWith("-")) + 1;
}
