import { type AgentEvent, connect, type Session } from "@rollcall/acp-client";
import { assignment, see, seen } from "../assignment.js";

const { command, args, shape, count, reader } = assignment;
const agent = await connect({ command, args });

function onEvent(event: AgentEvent): void {
  if (event.type === "text") see(event.text);
  else if (event.type === "tool") see(event.call.output);
}

async function roundTrips({ id: sessionId }: Session): Promise<void> {
  for (let trip = 0; trip < count; trip++) {
    const result = await agent.request("session/set_mode", { sessionId, modeId: "ask" });
    see((result as { _meta: { text: string } })._meta.text);
  }
}

async function oneTurn(session: Session): Promise<void> {
  const turn = session.prompt("Go", { collect: reader === "loop", ...(reader === "handler" && { onEvent }) });
  if (reader !== "handler") {
    for await (const event of turn) {
      onEvent(event);
      if (reader === "slow-loop" && seen.count % 1000 === 0) await new Promise((wake) => setTimeout(wake, 2));
    }
  }
  if ((await turn.result).outcome !== "completed") throw new Error("The turn did not complete.");
}

if (shape === "replay") await agent.loadSession("s1", { onEvent });
else await (shape === "round-trips" ? roundTrips : oneTurn)(await agent.newSession());
await agent.close();
console.log(JSON.stringify(seen));
