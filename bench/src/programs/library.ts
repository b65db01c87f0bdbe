import { type AgentEvent, connect, type Session } from "@rollcall/acp-client";
import { assignment, see, seen } from "../assignment.js";

const { command, args, shape, count, slowReader } = assignment;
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

async function turn(session: Session): Promise<void> {
  for await (const event of session.prompt("Go", { collect: !slowReader })) {
    onEvent(event);
    if (slowReader && seen.count % 1000 === 0) await new Promise((resolve) => setTimeout(resolve, 2));
  }
}

if (shape === "replay") await agent.loadSession("s1", { onEvent });
else await (shape === "round-trips" ? roundTrips : turn)(await agent.newSession());
await agent.close();
console.log(JSON.stringify(seen));
