import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { scratch } from "./support/scratch.js";

const entry = new URL("../dist/setup.js", import.meta.url).href;

it("loads no parser where there is no config, and reads nothing from the working folder", async () => {
  const stray = '{ "engines": { "planted": { "command": "x" } } }';
  const cwd = scratch({ "config.jsonc": stray, "rollcall.jsonc": stray, ".rollcall/config.jsonc": stray });
  const hooks = `export function resolve(specifier, context, next) {
    if (specifier === "jsonc-parser") process.getBuiltinModule("node:fs").writeSync(2, "parser");
    return next(specifier, context);
  }`;
  const program = `
    (await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hooks)}`)});
    const { engines } = await (await import(${JSON.stringify(entry)})).loadSetup();
    console.log(engines.some(({ id }) => id === "planted"));`;
  const run = async (ROLLCALL_HOME: string) => {
    const args = ["--input-type=module", "--eval", program];
    const { stdout, stderr } = await execa(process.execPath, args, { cwd, env: { ROLLCALL_HOME } });
    return { parser: stderr.includes("parser"), planted: stdout === "true" };
  };
  expect(await run(scratch())).toEqual({ parser: false, planted: false });
  expect(await run(join(cwd, ".rollcall"))).toEqual({ parser: true, planted: true });
});
