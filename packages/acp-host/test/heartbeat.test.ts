import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Heartbeat } from "../src/remote/pipe.js";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] }));
afterEach(() => void vi.useRealTimers());

function beating(silenceMs: number) {
  const input = new PassThrough();
  const on = { beat: vi.fn(), silence: vi.fn() };
  const heartbeat = new Heartbeat();
  heartbeat.listen(input);
  heartbeat.start(silenceMs, on);
  return { input, ...on };
}

it("beats while bytes come, and reports silence only after a whole window without one", () => {
  const { input, beat, silence } = beating(1000);
  for (let second = 0; second < 5; second++) {
    vi.advanceTimersByTime(1000);
    input.emit("data", "half a fra");
  }
  vi.advanceTimersByTime(1000);
  expect(beat).toHaveBeenCalledTimes(24);
  expect(silence).not.toHaveBeenCalled();
  vi.advanceTimersByTime(250);
  expect(silence).toHaveBeenCalledOnce();
});

it("is off at zero", () => {
  const { beat, silence } = beating(0);
  vi.advanceTimersByTime(1e6);
  expect([...beat.mock.calls, ...silence.mock.calls]).toEqual([]);
});
