#!/usr/bin/env node
import modules from "node:module";
import { fileURLToPath } from "node:url";

// From Node 22 on, compiled code can be kept. It lies beside the source, where only those who could change the
// source can change it. Node's own choice, the temporary folder, is open to agents.
const { enableCompileCache } = modules as { enableCompileCache?: (folder: string) => unknown };
enableCompileCache?.(fileURLToPath(new URL(".cache", import.meta.url)));

const { main } = await import("./program/main.js");
// Exiting outright keeps a plugin's timer or socket from holding the command open.
void main(process.argv.slice(2)).then((code) => process.exit(code));
