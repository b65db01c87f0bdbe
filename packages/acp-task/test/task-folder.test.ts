import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { TaskFolder } from "../src/store/folder.js";
import { temporaryFolder } from "./repository.js";

test("an old cancel is gone before a resumed task can first look for one", async () => {
  const folder = new TaskFolder(temporaryFolder(), "0123456789ab");
  mkdirSync(folder.path, { recursive: true });
  folder.tell("cancel");
  const discarding = folder.discard("cancel", "overlap");
  expect(folder.has("cancel")).toBe(false);
  await discarding;
});
