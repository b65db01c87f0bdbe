import { expect, it } from "vitest";
import { cursor, hermes, omp } from "../src/index.js";

// The bridge turns off what a profile leaves out, so each must declare all that its program's `initialize` does.
it.each([
  [cursor, "loadSession list promptImage mcpHttp mcpSse"],
  [hermes, "fork loadSession resume list promptImage"],
  [omp, "fork loadSession resume list close promptImage embeddedContext mcpHttp mcpSse"],
])("declares what the program advertises (%#)", ({ capabilities }, advertised) => {
  expect(capabilities).toEqual(Object.fromEntries(advertised.split(" ").map((name) => [name, true])));
});
