import { type Agent, type AgentEventHandler, deniedReads, type Session } from "@rollcall/acp-client";
import {
  type AgentOptions,
  loadSetup,
  openHost,
  planSession,
  type SessionPlan,
  type Setup,
} from "@rollcall/acp-host/setup";

/** A session in an agent of its own. Nothing of it is stored. */
export interface OpenSession extends AsyncDisposable {
  /** The engine's id. */
  engine: string;
  agent: Agent;
  session: Session;
  /** Ends the agent. */
  close(): Promise<void>;
}

/** Starts an agent from a spec, here or on its host, and opens a session. Default `setup`: the user's config. */
export async function openSession({
  setup: given,
  ...options
}: AgentOptions & { setup?: Setup }): Promise<OpenSession> {
  const setup = given ?? (await loadSetup());
  const plan = await planSession(setup, options);
  await warnOf(plan.warnings, options.onEvent);
  const engineOptions = guardReads(plan.engineOptions, plan.sessionOptions);
  const agent = await connectAgent(setup, { ...plan, engineOptions }, options.onEvent);
  const close = () => agent.close();
  const session = await agent.newSession(plan.sessionOptions).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { engine: plan.engine.id, agent, session, close, [Symbol.asyncDispose]: close };
}

/** An engine and its sandbox are set up before any session, so they are told what its policy denies reading. */
export function guardReads(
  launch: SessionPlan["engineOptions"],
  { approve }: Pick<Partial<Session>, "approve">,
): SessionPlan["engineOptions"] {
  const denied = deniedReads(approve);
  return denied ? { ...launch, denyRead: [...(launch.denyRead ?? []), ...denied] } : launch;
}

/** Starts the agent of a plan. The connection to its host lasts as long as the agent. */
export async function connectAgent(
  setup: Setup,
  { engine, host: name, engineOptions }: Pick<SessionPlan, "engine" | "host" | "engineOptions">,
  onEvent?: AgentEventHandler,
): Promise<Agent> {
  if (name === undefined) return (await openHost(setup)).connect(engine, engineOptions);
  const host = await openHost(setup, { name, signal: engineOptions.signal });
  try {
    const problems = host.info.problems.map(({ message, hint = "" }) =>
      `On ${name}: ${message}\n${hint}`.trim(),
    );
    await warnOf(problems, onEvent);
    const agent = await host.connect(engine, engineOptions);
    const close = agent.close.bind(agent);
    void agent.closed.then(() => host.close());
    return Object.assign(agent, { close: () => close().finally(() => host.close()) });
  } catch (error) {
    await host.close();
    throw error;
  }
}

export async function warnOf(
  warnings: readonly string[],
  onEvent: AgentEventHandler | undefined,
): Promise<void> {
  for (const text of warnings) await onEvent?.({ type: "notice", level: "warning", text });
}
