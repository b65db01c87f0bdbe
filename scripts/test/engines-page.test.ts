import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { engines } from "../../packages/engine-profiles/src/engines/list.js";
import { notesOf, pinsOf } from "../engines/folders.js";
import { currentPage, pagePath } from "../engines/page.js";

it("has a current engines page", async () => {
  const page = readFileSync(pagePath, "utf8").replaceAll("\r", "");
  expect(page, "Edit the engine's own folder, and run `pnpm engines:page`").toBe(await currentPage(page));
});

it.each(engines)("says how to log in to $id", ({ id, dialect }) => {
  expect(notesOf(id)).toContain(dialect?.loginCommand ?? "**Login:**");
});

it.each(engines.filter(({ source }) => source === "measured"))("pins the version of $id", ({ id }) => {
  expect(pinsOf(id)).not.toEqual({});
});
