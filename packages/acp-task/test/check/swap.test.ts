import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { finishInterruptedSwaps, withReplacements } from "../../src/check/swap.js";
import { repositoryAt, temporaryFolder } from "../repository.js";

const file = (text: string) => ({ bytes: Buffer.from(text), mode: 0o644 });

function setUp() {
  const [project, outside] = [repositoryAt(temporaryFolder()), repositoryAt(temporaryFolder())];
  project.write({ "edited.sh": "new", "added/a.js": "new", "was-a-file/b.js": "new" });
  outside.write({ "c.js": "outside" });
  chmodSync(join(project.root, "edited.sh"), 0o770);
  symlinkSync(outside.root, join(project.root, "linked"));
  const kept: string[] = [];
  const place = {
    root: project.root,
    stateDir: temporaryFolder(),
    onKept: (folder: string) => kept.push(folder),
  };
  return { project, outside, place, kept, journals: () => readdirSync(join(place.stateDir, "swaps")) };
}

test("files are replaced for the run and put back exactly, and no link is followed", async () => {
  const { project, outside, place, journals } = setUp();
  const left = project.contents();
  const old = { "edited.sh": "old", "gone/deep/d.js": "old", "was-a-file": "old", "linked/c.js": "old" };
  const replacements = new Map([
    ...Object.entries(old).map(([path, text]) => [path, file(text)] as const),
    ["added/a.js", undefined] as const,
  ]);
  await expect(
    withReplacements(replacements, place, async () => {
      expect(project.contents()).toEqual(old);
      // The check runs the agent's code.
      rmSync(join(project.root, "added"), { recursive: true });
      symlinkSync(outside.root, join(project.root, "added"));
      throw new Error("The check broke");
    }),
  ).rejects.toThrow("The check broke");
  expect(project.contents()).toEqual(left);
  expect(readdirSync(project.root)).toEqual(["added", "edited.sh", "linked", "was-a-file"]);
  expect(statSync(join(project.root, "edited.sh")).mode & 0o777).toBe(0o770);
  expect(readlinkSync(join(project.root, "linked"))).toBe(outside.root);
  expect(outside.contents()).toEqual({ "c.js": "outside" });
  expect(journals()).toEqual([]);
});

test("a file that is saved during the run is not lost", async () => {
  const { project, place, kept } = setUp();
  await withReplacements(new Map([["edited.sh", file("old")]]), place, async () =>
    project.write({ "edited.sh": "saved" }),
  );
  expect(project.read("edited.sh")).toBe("new");
  expect(readFileSync(join(kept[0] ?? "", "kept/edited.sh"), "utf8")).toBe("saved");
});

/** Without a watchdog, this is what a power cut leaves. */
function dieInSwap(place: object, { watchdog }: { watchdog: boolean }) {
  const script = `
    import { withReplacements } from ${JSON.stringify(new URL("../../src/check/swap.ts", import.meta.url))};
    ${watchdog ? "" : 'process.execPath = "/nowhere";'}
    const old = { bytes: Buffer.from("old"), mode: 0o644 };
    const replacements = new Map([["edited.sh", old], ["was-a-file/b.js", old], ["added/a.js"]]);
    await withReplacements(replacements, ${JSON.stringify(place)}, () => process.kill(process.pid, "SIGKILL"));`;
  return execa(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script], { reject: false });
}

test("the agent's files come back after a kill", async () => {
  const { project, place, journals } = setUp();
  const left = project.contents();
  expect((await dieInSwap(place, { watchdog: true })).signal).toBe("SIGKILL");
  await vi.waitFor(() => expect(journals()).toEqual([]), 20_000);
  expect(project.contents()).toEqual(left);
});

test("after a power cut the next task puts them back, and leaves newer work alone", async () => {
  const { project, place } = setUp();
  await dieInSwap(place, { watchdog: false });
  expect(existsSync(join(project.root, "added/a.js"))).toBe(false);
  project.write({ "edited.sh": "the user's" });
  const [kept = ""] = await finishInterruptedSwaps(project.root, place.stateDir);
  expect(project.contents()).toMatchObject({
    "edited.sh": "the user's",
    "added/a.js": "new",
    "was-a-file/b.js": "new",
  });
  expect(readFileSync(join(kept, "kept/edited.sh"), "utf8")).toBe("new");
});
