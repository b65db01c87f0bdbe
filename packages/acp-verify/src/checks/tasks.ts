import { defineTool, runTask, serveTools } from "@rollcall/acp-task";
import type { ModelRequest } from "../model/script.js";
import { describeEnd, job, labFile, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, Finding, quote, toolsOf } from "./check.js";
import { stepsToCall } from "./mcp.js";

/** Unlike the MCP checks, this gives the agent no second turn, since a task has only one. */
const tools: Check = {
  about: "The model can call a function of the program that runs the task.",
  needs: "model",
  async run(trial) {
    if (!(await trial.agent()).advertised.mcpHttp) {
      throw new Finding(
        "absent",
        "A task's tools are served by MCP over HTTP, which the agent does not advertise.",
      );
    }
    const [ticket, word] = [token("ticket"), token("word")];
    const asked: string[] = [];
    const server = await serveTools({
      find_ticket: defineTool<{ id: string }>({
        description: "Finds a ticket",
        input: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
        run: ({ id }) => asked.push(id) && word,
      }),
    });
    try {
      const session = await trial.newSession({ approve: "reads", mcpServers: [server.mcpServer] });
      const steps = stepsToCall(trial, server.mcpServer.name, "find_ticket", { id: ticket });
      const { prompt, requests } = trial.lab.model.script(...steps);
      const result = await runTask({ session, prompt }).finally(() => session.close());
      const told = requests.flatMap((request) => request.toolResults).at(-1) ?? "";
      ensure(
        asked.length > 0,
        `Our tool was never called. The model was told ${quote(told)}. ${describeEnd(result)}`,
      );
      ensure(asked.includes(ticket), `Our tool got ${quote(asked.join())} in place of the model's input.`);
      ensure(told.includes(word), `The model got ${quote(told)} in place of our tool's result.`);
      return "In the first turn and with no rule for it, the model called a tool of ours and got its result.";
    } finally {
      await server.close();
    }
  },
};

const typedOutput: Check = {
  about: "An answer comes back as JSON that fits a schema, and one that does not fit is corrected.",
  needs: "model",
  async run(trial) {
    const cause = token("cause");
    const wasCorrected = ({ body }: ModelRequest) => body.includes("cause: must be string");
    const { prompt, requests } = trial.lab.model.script((request) => ({
      text: JSON.stringify({ cause: wasCorrected(request) ? cause : 404 }),
    }));
    const output = { type: "object", properties: { cause: { type: "string" } }, required: ["cause"] };
    const session = await trial.newSession({ outputSchema: output });
    const result = await runTask<{ cause: string }>({ session, prompt, output }).finally(() =>
      session.close(),
    );
    ensure(requests.some(wasCorrected), `The model was never told what did not fit. ${describeEnd(result)}`);
    ensure(result.output?.cause === cause, `The corrected answer was not returned. ${describeEnd(result)}`);
    ensure(result.attempts === 2, `It took ${result.attempts} attempts, where the model needed two.`);
    return "An answer that did not fit the schema went back with the reason, and the next one was returned.";
  },
};

const changes: Check = {
  about: "A task lists exactly the files that it changed, even through a shell command.",
  needs: "shell",
  async run(trial) {
    const session = await trial.session();
    const file = labFile(trial.lab.workspace);
    const command = job(trial, `echo made > ${file.name}`);
    const { prompt } = trial.lab.model.script({ tool: toolsOf(trial).shell(command) });
    const result = await runTask({ session, prompt, changes: true }).catch((error: { code?: string }) => {
      throw error.code === "not-installed" ? new Finding("untested", "Git is not installed.") : error;
    });
    const found = (result.changes ?? []).map(({ status, path }) => `${status} ${path}`);
    ensure(
      found.includes(`added ${file.name}`),
      `The changes lack the file that a command made. ${describeEnd(result)}`,
    );
    ensure(
      found.length === 1,
      `The agent left files of its own in the workspace: ${quote(found.join(", "))}.`,
    );
    return "A file that a shell command made was in the task's changes, and nothing else was.";
  },
};

export const taskChecks: Checks = { tools, typedOutput, changes };
