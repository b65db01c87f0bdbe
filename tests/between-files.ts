// Test files share a worker, so each one gets fresh modules, and puts back what it has replaced.
import { afterAll, vi } from "vitest";

vi.resetModules();

afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  vi.useRealTimers();
});
