import { rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { createRuntime } from "../src/index.js";
import { thisProcess } from "../src/lock.js";
import { header, lines, rig, turnRecords } from "./rig.js";

const busy = { code: "conversation-busy" };

describe("one writer at a time", () => {
  it("turns a second one away while the first lives, lets readers in, and clears at its death", async () => {
    const { stateDir, engine, runtime, writeLog, files } = rig();
    writeLog(lines(header, ...turnRecords("One", "Answer")));
    const program = `
      import { createRuntime } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
      await createRuntime(${JSON.stringify({ stateDir, engines: [engine] })}).open("s");
      console.log("open");
      process.stdin.resume();`;
    const writer = execa(process.execPath, ["--input-type=module", "-e", program], { reject: false });
    onTestFinished(() => void writer.kill());
    await new Promise((resolve) => writer.stdout.once("data", resolve));

    await expect(runtime.open("s")).rejects.toMatchObject({
      ...busy,
      message: `The conversation s is open in process ${writer.pid}`,
    });
    await expect(runtime.remove("s")).rejects.toMatchObject(busy);
    await expect(runtime.fork("s", "native")).rejects.toMatchObject(busy);
    expect((await runtime.read("s")).turnCount).toBe(1);

    writer.kill("SIGKILL");
    await writer;
    await (await runtime.open("s")).close();
    expect(files()).toEqual(["s.jsonl"]);
  });

  it("never lets in two of many that come together", async () => {
    const { stateDir, engine } = rig();
    const opened = await Promise.allSettled(
      Array.from({ length: 6 }, () =>
        createRuntime({ stateDir, engines: [engine] }).open("s", { engine: engine.id }),
      ),
    );
    for (const each of opened) if (each.status === "fulfilled") await each.value.close();
    const refused = opened.filter((each) => each.status === "rejected");
    expect(refused.length).toBeGreaterThanOrEqual(5);
    for (const { reason } of refused) expect(reason).toMatchObject(busy);
  });

  it.runIf(process.platform === "linux")(
    "is not fooled by a process id that was used again (Linux)",
    async () => {
      const { open, writeLog, pathOf } = rig();
      const { machine, pid } = await thisProcess();
      writeLog(lines(header));
      writeFileSync(`${pathOf("s")}@${machine}-${pid}-1-0.lock`, "");
      await expect(open()).resolves.toBeDefined();
    },
  );

  it("goes by the heartbeat of a writer whose start time the system did not tell", async () => {
    const { open, writeLog, pathOf } = rig();
    const { machine } = await thisProcess();
    const claim = `${pathOf("s")}@${machine}-${process.ppid}--0.lock`;
    writeLog(lines(header));
    writeFileSync(claim, "");
    await expect(open()).rejects.toMatchObject(busy);
    utimesSync(claim, 0, 0);
    await expect(open()).resolves.toBeDefined();
  });

  it("stops a writer whose lock was taken over, before it writes", async () => {
    const { open, newRuntime, files, pathOf, log } = rig({ prompt: [{ say: "{{text}}" }] });
    const first = await open();
    // This is what a second writer does with the claim of one in another container, after 30 seconds of silence.
    rmSync(join(dirname(pathOf("s")), String(files().find((file) => file.endsWith(".lock")))));
    await (await newRuntime().open("s")).prompt("Second").result;
    const before = log();
    await expect(first.prompt("First").result).rejects.toMatchObject({ code: "lock-lost" });
    await first.close();
    expect(log()).toBe(before);
  });

  it("goes by the heartbeat of a writer in another container", async () => {
    const { open, writeLog, pathOf } = rig();
    const claim = `${pathOf("s")}@elsewhere-1-1-0.lock`;
    writeLog(lines(header));
    writeFileSync(claim, "");
    await expect(open()).rejects.toMatchObject(busy);
    utimesSync(claim, 0, 0);
    await expect(open()).resolves.toBeDefined();
  });
});
