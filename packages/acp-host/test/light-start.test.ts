import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { scratch } from "./support/scratch.js";

const entry = new URL("../dist/setup.js", import.meta.url).href;

it("loads no parser where there is no config, and reads nothing from the working folder", async () => {
  const stray = '{ "engines": { "planted": { "command": "x" } } }';
  const cwd = scratch({ "config.jsonc": stray, "rollcall.jsonc": stray, ".rollcall/config.jsonc": stray });
  const program = `
    const { loadSetup } = await import(${JSON.stringify(entry)});
    const { cache } = (await import("node:module")).createRequire(${JSON.stringify(entry)});
    const { engines } = await loadSetup();
    const parser = Object.keys(cache).some((file) => file.includes("jsonc-parser"));
    console.log(JSON.stringify({ parser, planted: engines.some(({ id }) => id === "planted") }));`;
  const run = async (ROLLCALL_HOME: string) => {
    const args = ["--input-type=module", "--eval", program];
    return JSON.parse((await execa(process.execPath, args, { cwd, env: { ROLLCALL_HOME } })).stdout);
  };
  expect(await run(scratch())).toEqual({ parser: false, planted: false });
  expect(await run(join(cwd, ".rollcall"))).toEqual({ parser: true, planted: true });
});
