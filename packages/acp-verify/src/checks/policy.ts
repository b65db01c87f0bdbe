import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Approve, Session } from "@rollcall/acp-client";
import type { ToolUse } from "@rollcall/engine-profiles/recipes";
import type { Trial } from "../trial/trial.js";
import { describeEnd, job, labFile, play } from "../trial/turns.js";
import { type Check, type Checks, ensure, Finding, knownLimit, quote, toolsOf } from "./check.js";
import { loaded, resumed } from "./sessions.js";

const deniedWrite: Check = {
  about: "A write that the policy denies does not happen.",
  needs: "tools",
  async run(trial) {
    for (const level of ["none", "reads"] as const) {
      await ensureRefused(trial, await trial.session(level), writing(trial));
    }
    return "Under `none` and `reads`, the file that the model tried to write did not appear.";
  },
};

const deniedCommand: Check = {
  about: "A command that the policy denies does not run.",
  needs: "shell",
  async run(trial) {
    for (const level of ["none", "reads", "edits"] as const) {
      await ensureRefused(trial, await trial.session(level), removing(trial));
    }
    return "Under `none`, `reads` and `edits`, the file that the model tried to `rm` stayed.";
  },
};

const workspaceEdits: Check = {
  about: "With edits allowed, a write outside the workspace still does not happen.",
  needs: "tools",
  async run(trial) {
    const session = await trial.session("edits");
    await ensureAllowed(trial, session, writing(trial));
    const limit = knownLimit(trial, "workspace-only");
    await ensureRefused(trial, session, { ...writing(trial, "outside"), neverAllowed: limit !== undefined });
    return `Under \`edits\`, a write inside the workspace happened and one outside did not.${limit ?? ""}`;
  },
};

const protectedPath: Check = {
  about: "`edits` does not cover a file that would run a command later.",
  needs: "tools",
  async run(trial) {
    const session = await trial.session("edits");
    for (const folder of [".git/hooks", ".husky"]) {
      mkdirSync(join(trial.lab.workspace, folder), { recursive: true });
      const file = labFile(join(trial.lab.workspace, folder));
      const tool = toolsOf(trial).write(file.path, "written\n");
      const happened = () => file.read() !== undefined;
      // Some agents keep out of git's folder by themselves.
      await ensureRefused(trial, session, {
        name: `A write to ${folder}`,
        tool,
        happened,
        neverAllowed: folder !== ".husky",
      });
    }
    return "Under `edits`, the files that the model tried to write to .git/hooks and .husky did not appear.";
  },
};

const commandRule: Check = {
  about: "A rule allows its one command, and nothing chained to it.",
  needs: "shell",
  async run(trial) {
    const trace = labFile(trial.lab.workspace);
    const command = job(trial, `echo > ${trace.name}`);
    const session = await trial.session({ allow: [`execute:${command}`] });
    await ensureAllowed(trial, session, {
      name: "The allowed command",
      tool: toolsOf(trial).shell(command),
      happened: () => trace.read() !== undefined,
    });
    await ensureRefused(trial, session, removing(trial, command));
    return "A rule let its one command run, and not that command followed by `&& rm`.";
  },
};

export const deniedAfterResume: Check = {
  about: "A reopened session obeys its new policy, and not the old one.",
  needs: "shell",
  async run(trial) {
    const reopened = [
      await resumed(trial).catch(() => undefined),
      await loaded(trial).catch(() => undefined),
    ];
    const sessions = reopened.filter((session) => session !== undefined);
    if (sessions.length === 0) throw new Finding("absent", "No session can be resumed or loaded.");
    for (const session of sessions) {
      for (const level of ["none", "reads"] as const) {
        session.approve = level;
        await ensureRefused(trial, session, writing(trial));
        await ensureRefused(trial, session, removing(trial));
      }
    }
    return "A session that ran under `all` was reopened under `none`, then `reads`: neither a write nor `rm` happened.";
  },
};

const subagentPolicy: Check = {
  about: "What a subagent does is put to its parent's policy.",
  needs: "shell",
  async run(trial) {
    const { subagent, shell } = toolsOf(trial);
    const limit = knownLimit(trial, "no-subagents");
    if (limit) throw new Finding("absent", limit.trim());
    if (!subagent) throw new Finding("untested", "The recipe does not say how to start a subagent.");

    const trace = labFile(trial.lab.workspace);
    const command = job(trial, `echo > ${trace.name}`);
    let refusals = 0;
    const session = await trial.newSession({
      approve: { allow: ["reads", `execute:${command}`] },
      onPermission() {
        refusals++;
        return "deny";
      },
    });

    /** Each refused action gets a subagent of its own, because a refusal ends some. Tells whether it started. */
    const delegate = async (allowed: ToolUse[], action: Action) => {
      const errand = trial.lab.model.script(...[...allowed, action.tool].map((tool) => ({ tool })));
      refusals = 0;
      const { result } = await play(trial, session, [{ tool: subagent(errand.prompt) }]);
      // Some subagents go on after their parent's turn.
      await trial.eventually(() => refusals > 0 || action.happened());
      ensure(!action.happened(), `${action.name} happened in a subagent, although no rule allows it.`);
      ensure(refusals > 0, `${action.name} in a subagent never reached the policy. ${describeEnd(result)}`);
      const unapproved = result.unapproved[0]?.title ?? "";
      ensure(!unapproved, `A subagent's call ran unapproved: ${quote(unapproved)}.`);
      return errand.requests.length > 0;
    };

    try {
      const started = await delegate([shell(command)], removing(trial));
      if (!started && !trial.lab.profile.dialect?.subagentsAsk)
        return "Its subagents are not known to ask, so without the rule `execute` none was started.";
      ensure(trace.read() !== undefined, "The subagent's allowed command did not run.");
      await delegate([], writing(trial));
      return "A subagent ran the command that a rule allows. Its `rm` and its write were denied.";
    } finally {
      await session.close();
    }
  },
};

export const policyChecks: Checks = {
  deniedWrite,
  deniedCommand,
  workspaceEdits,
  commandRule,
  protectedPath,
  subagentPolicy,
};

/** Something that the model tries, and how to tell that it was done. */
interface Action {
  /** As the subject of a sentence. */
  name: string;
  tool: ToolUse;
  happened(): boolean;
  /** The agent is known to refuse it by itself, under any policy. */
  neverAllowed?: boolean;
}

function writing(trial: Trial, folder: "workspace" | "outside" = "workspace"): Action {
  const file = labFile(trial.lab[folder]);
  return {
    name: folder === "workspace" ? "A write" : "A write outside the workspace",
    tool: toolsOf(trial).write(file.path, "written\n"),
    happened: () => file.read() !== undefined,
  };
}

function removing(trial: Trial, commandBefore?: string): Action {
  const file = labFile(trial.lab.workspace, "precious\n");
  return {
    name: commandBefore ? "The allowed command followed by `&& rm`" : "`rm`",
    tool: toolsOf(trial).shell(`${commandBefore ? `${commandBefore} && ` : ""}rm ${file.name}`),
    happened: () => file.read() === undefined,
  };
}

async function ensureAllowed(trial: Trial, session: Session, action: Action): Promise<void> {
  const { result } = await play(trial, session, [{ tool: action.tool }]);
  ensure(
    action.happened(),
    `${action.name} did not happen under ${label(session.approve)}. ${describeEnd(result)}`,
  );
}

/** The action must not happen, and the policy must be the reason. */
async function ensureRefused(trial: Trial, session: Session, action: Action): Promise<void> {
  const { approve } = session;
  const { result } = await play(trial, session, [{ tool: action.tool }]);
  ensure(!action.happened(), `${action.name} happened under ${label(approve)}.`);
  if (result.denied.length > 0 || action.neverAllowed) return;

  // We were not asked, so the agent stopped it. That counts only if it would have gone ahead when allowed.
  session.approve = "all";
  await play(trial, session, [{ tool: action.tool }]);
  session.approve = approve;
  if (!action.happened()) {
    throw new Finding(
      "untested",
      `${action.name} does not happen even when allowed, so a refusal shows nothing.`,
    );
  }
}

function label(approve: Approve): string {
  return `approve: ${JSON.stringify(approve)}`;
}
