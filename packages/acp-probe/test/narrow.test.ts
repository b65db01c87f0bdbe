import { type Capabilities, capabilityNames } from "@rollcall/acp-client";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { narrow, type ProbeAnswer } from "../src/index.js";

const having = (names: readonly string[]) =>
  Object.fromEntries(capabilityNames.map((name) => [name, names.includes(name)])) as Capabilities;

function claiming(names: readonly string[], version = "1.0.0"): ProbeAnswer {
  const agent = { name: "a", version };
  return {
    reachable: true,
    protocolVersion: 1,
    agent,
    capabilities: having(names),
    authMethods: [],
    durationMs: 1,
    raw: {},
  };
}

describe("narrow", () => {
  it("keeps only what is both declared and claimed, and accounts for each loss", () => {
    const names = fc.subarray([...capabilityNames]);
    const property = fc.property(names, names, (declared, claimed) => {
      const { capabilities, changes } = narrow(having(declared), claiming(claimed));
      expect(capabilities).toEqual(having(declared.filter((name) => claimed.includes(name))));
      expect(changes.map(({ capability }) => capability)).toEqual(
        declared.filter((name) => !claimed.includes(name)),
      );
    });
    fc.assert(property, { seed: 3 });
  });

  it("gives the reason", () => {
    expect(narrow({ fork: true }, claiming([])).changes).toEqual([
      { capability: "fork", reason: "a 1.0.0 does not advertise fork." },
    ]);
  });

  it("changes nothing for an unreachable agent", () => {
    const answer = { reachable: false, code: "timeout", reason: "" } as const;
    expect(narrow({ fork: true }, answer)).toEqual({ capabilities: having(["fork"]), changes: [] });
  });

  it("keeps what a range of versions is known to do without saying", () => {
    const declared = {
      promptImage: true,
      unadvertised: [{ capability: "promptImage", from: "1.0.0" }],
    } as const;
    const kept = ["0.9.0", "1.0.41"].map(
      (version) => narrow(declared, claiming([], version)).capabilities.promptImage,
    );
    expect(kept).toEqual([false, true]);
  });
});
