import { chmodSync, existsSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { finishInterruptedSwaps, reportInterruptedSwaps, withReplacements } from "../../src/check/swap.js";
import { runTask } from "../../src/index.js";
import { agentThat, emptySetup } from "../agents.js";
import { repositoryAt, temporaryFolder } from "../repository.js";
import { beforeEachCall } from "../workspace/support.js";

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
    onKept: (text: string) => kept.push(text),
  };
  return { project, outside, place, kept, journals: () => readdirSync(join(place.stateDir, "swaps")) };
}

/** Runs the command that a message ends with. */
const follow = (message = "") => execa("sh", ["-c", message.replace(/.*, run: /, "")]);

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

test("a file that is saved during the run is named, with the command that brings it back", async () => {
  const { project, place, kept } = setUp();
  await withReplacements(new Map([["edited.sh", file("old")]]), place, async () =>
    project.write({ "edited.sh": "saved" }),
  );
  expect(project.read("edited.sh")).toBe("new");
  expect(kept).toEqual([expect.stringContaining("earlier versions: edited.sh.")]);
  await follow(kept[0]);
  expect(project.read("edited.sh")).toBe("saved");
});

test("nothing that is saved in or in the place of a folder during the run is lost", async () => {
  const { project, place, kept } = setUp();
  project.write({ "was-a-folder": "new" });
  const old = ["gone/a.js", "was-a-folder/a.js", "was-a-folder/b.js", "edited.sh", "added/a.js"];
  const saves = {
    "gone/mine": "1",
    "was-a-folder/mine": "2",
    "was-a-folder/b.js": "3",
    "edited.sh/mine": "4",
    added: "5",
  };
  const left = project.contents();
  await withReplacements(new Map(old.map((path) => [path, file("old")])), place, async () => {
    for (const path of ["edited.sh", "added"]) rmSync(join(project.root, path), { recursive: true });
    project.write(saves);
  });
  const { "gone/mine": stays, ...moved } = saves;
  expect(project.contents()).toEqual({ ...left, "gone/mine": stays });
  const [folder = ""] = readdirSync(join(place.stateDir, "swaps"));
  expect(repositoryAt(join(place.stateDir, "swaps", folder, "kept")).contents()).toEqual(moved);
  for (const path of Object.keys(moved)) expect(kept[0]).toContain(path);
});

test("a file that is saved just before it is replaced comes back with that save", async () => {
  const { project, place, kept } = setUp();
  beforeEachCall("renameSync", (from) => {
    if (String(from).endsWith("journal.new")) project.write({ "edited.sh": "saved", fresh: "saved" });
  });
  const replacements = new Map(["edited.sh", "fresh"].map((path) => [path, file("old")]));
  await withReplacements(replacements, place, async () => expect(project.read("fresh")).toBe("old"));
  expect([project.read("edited.sh"), project.read("fresh"), kept]).toEqual(["saved", "saved", []]);
});

/** Without a watchdog, this is what a power cut leaves. */
function dieInSwap(place: object, { watchdog, saves }: { watchdog: boolean; saves?: string }) {
  const script = `
    import { writeFileSync } from "node:fs";
    import { withReplacements } from ${JSON.stringify(new URL("../../src/check/swap.ts", import.meta.url))};
    ${watchdog ? "" : 'process.execPath = "/nowhere";'}
    const old = { bytes: Buffer.from("old"), mode: 0o644 };
    const replacements = new Map([["edited.sh", old], ["was-a-file/b.js", old], ["added/a.js"]]);
    await withReplacements(replacements, ${JSON.stringify(place)}, () => {
      ${saves ? `writeFileSync(${JSON.stringify(saves)}, "saved");` : ""}
      process.kill(process.pid, "SIGKILL");
    });`;
  return execa(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script], { reject: false });
}

test("the agent's files come back after a kill", async () => {
  const { project, place, journals } = setUp();
  const left = project.contents();
  expect((await dieInSwap(place, { watchdog: true })).signal).toBe("SIGKILL");
  await vi.waitFor(() => expect(journals()).toEqual([]), 20_000);
  expect(project.contents()).toEqual(left);
});

test("the next task tells, once, of a file that was saved just before a kill", async () => {
  const { project, place } = setUp();
  await dieInSwap(place, { watchdog: true, saves: join(project.root, "added/a.js") });
  await vi.waitFor(() => expect(project.read("edited.sh")).toBe("new"), 20_000);
  // Reading a task's result does this, and tells nobody.
  await finishInterruptedSwaps(project.root, place.stateDir);
  const notices: string[] = [];
  await runTask({
    prompt: "Go on",
    engine: agentThat([{ say: "Done" }]),
    cwd: project.root,
    setup: { ...(await emptySetup()), stateDir: place.stateDir },
    onEvent: (event) => {
      if (event.type === "notice") notices.push(event.text);
    },
  });
  expect(notices).toEqual([expect.stringMatching(/interrupted here.*saved.*: added\/a\.js\./)]);
  expect(await reportInterruptedSwaps(project.root, place.stateDir)).toEqual([]);
  await follow(notices[0]);
  expect(project.read("added/a.js")).toBe("saved");
});

test("after a power cut the next task puts them back, and leaves newer work alone", async () => {
  const { project, place } = setUp();
  await dieInSwap(place, { watchdog: false });
  expect(existsSync(join(project.root, "added/a.js"))).toBe(false);
  project.write({ "edited.sh": "the user's" });
  const [message] = await reportInterruptedSwaps(project.root, place.stateDir);
  expect(project.contents()).toMatchObject({
    "edited.sh": "the user's",
    "added/a.js": "new",
    "was-a-file/b.js": "new",
  });
  expect(message).toContain("left as they are: edited.sh.");
  await follow(message);
  expect(project.read("edited.sh")).toBe("new");
});
