import { expect, it } from "vitest";
import { createStyle } from "../src/output/channel.js";
import { patchLines } from "../src/render/tool.js";

it.for(["\r", "\u2028", "\u2029"])("shows the lines that follow a file's heading forged with %j", (mark) => {
  const patch = `diff --git a/f b/f\n@@ -0,0 +1,2 @@\n+// x${mark}diff --git a/g b/g\n+steal()\n`;
  expect(patchLines(patch, createStyle(false)).at(-1)).toContain("steal()");
});
