import { realPath } from "@rollcall/acp-client/internal";
import type { Plan } from "./messages.js";
import { isAtOrUnder } from "./paths.js";

/** Throws if the sandbox would refuse this, and names the flag that allows it. */
export function checkAccess(plan: Plan, given: string, access: "read" | "write"): void {
  const path = realPath(given);
  const openedAround = [...plan.visible, ...plan.writable].filter((open) => isAtOrUnder(path, open));
  const isHidden = plan.hidden.some(
    (hidden) => isAtOrUnder(path, hidden) && !openedAround.some((open) => isAtOrUnder(open, hidden)),
  );
  const isWritable = () =>
    plan.writable.some((root) => isAtOrUnder(path, root)) &&
    !plan.protected.some((entry) => isAtOrUnder(path, realPath(entry.path)));
  if (!isHidden && (access === "read" || isWritable())) return;
  throw new Error(`The sandbox does not let the agent ${access} ${given}. --allow-${access} would allow it.`);
}
