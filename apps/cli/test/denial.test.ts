import { expect, it } from "vitest";
import { reasonWithFlags } from "../src/render/explain.js";

it.for([
  [{ allow: ["execute:rm 'a b'", "edit:out"] }, `--allow "execute:rm 'a b'" --allow "edit:out"`],
  [{ allow: ["execute:echo '$A'"] }, `--allow 'execute:echo '\\''$A'\\'''`],
  [{ allow: ["edit:a"], approve: "edits" }, '--allow "edit:a" or --approve edits'],
  [{ allow: [`execute:${"a".repeat(400)}`] }, "--approve all"],
  [{ approve: "all" }, "--approve all"],
] as const)("gives the flags that would allow a denied call, quoted for a shell: %#", ([remedy, flags]) => {
  const call = { id: "c", title: "Call", kind: "execute", status: "pending", paths: [], diffs: [] } as const;
  const event = { type: "permission", call, decision: "deny", by: "policy", reason: "No", remedy } as const;
  expect(reasonWithFlags(event)).toBe(`No. To allow it: ${flags}`);
});
