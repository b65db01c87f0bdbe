import { execa } from "execa";
import { expect, it } from "vitest";

it("loads in plain Node, with its JSON schemas and no warning", async () => {
  const built = new URL("../dist/index.js", import.meta.url).href;
  const script = `import(${JSON.stringify(built)}).then(({ checkNames }) => console.log(checkNames[0]))`;
  expect(await execa(process.execPath, ["-e", script])).toMatchObject({ stdout: "text", stderr: "" });
});
