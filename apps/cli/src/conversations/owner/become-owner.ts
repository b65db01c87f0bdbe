import { once } from "node:events";
import { planLaunch, withHost } from "../../launch/launch.js";
import { readSetup } from "../../launch/setup.js";
import { describeError } from "../../program/errors.js";
import { exitCodes } from "../../program/exit-codes.js";
import { watchInterrupts } from "../../program/interrupts.js";
import { openHere } from "../open.js";
import { type OwnerReply, type OwnerRequest, ownerMarker } from "./reach.js";

/** The background process. It has no output, so it tells the command that started it how its start went. */
export async function becomeOwner(): Promise<number> {
  delete process.env[ownerMarker];
  // The command may have been killed meanwhile, which is no reason to stop.
  const reply = (message: OwnerReply) =>
    new Promise((resolve) => process.send?.(message, undefined, {}, resolve));
  try {
    const [request] = (await once(process, "message")) as [OwnerRequest];
    await serve(request, () => void reply({}));
    return exitCodes.ok;
  } catch (error) {
    await reply({ error: describeError(error) });
    return exitCodes.failed;
  }
}

async function serve({ invocation, mcpServers }: OwnerRequest, onListening: () => void): Promise<void> {
  const flags = { ...invocation.flags, mcpConfig: undefined };
  const { session: name = "", warmFor } = flags;
  const setup = await readSetup(flags);
  const plan = await planLaunch(setup, invocation.operands[0], { ...invocation, flags }, "owner");
  const interrupts = watchInterrupts();
  await withHost(
    { ...plan, sessionOptions: { ...plan.sessionOptions, mcpServers } },
    async (launch) => {
      const { runtime } = await openHere({ name, stateDir: setup.stateDir }, launch);
      // An owner cannot reach its host a second time, so it makes way for one that can.
      void launch.host.closed.then((reason) => interrupts.interrupt(reason));
      const idleMs = warmFor === undefined ? undefined : warmFor * 1000;
      await runtime.serve(name, { idleMs, dedicated: true, signal: interrupts.cancel, onListening });
    },
    interrupts,
  );
}
