import { execSync } from "node:child_process";
import { connect } from "./packages/acp-client/src/index.js";
import { openLab } from "./packages/acp-verify/src/lab/lab.js";
import { connectOptions, omp } from "./packages/engine-profiles/src/index.js";

const lab = await openLab({ profile: omp, recipe: omp.recipe });
const t = Date.now();
const agent = await connect({
  ...(await connectOptions(lab.profile, {
    ...lab.options,
    sandbox: true,
    env: { ...lab.options.env, PI_DEBUG_STARTUP: "1" },
  })),
  timeouts: { turnMs: 25000, initializeMs: 90000, sessionMs: 20000 },
});
console.log("init", Date.now() - t);
try {
  const s = await agent.newSession({ approve: "all" });
  console.log("new", Date.now() - t);
  console.log(await s.prompt(lab.model.script({ tool: omp.recipe!.tools.shell("echo hi") }).prompt).result);
} catch (e) {
  console.log(e.message, e.stderr, e.hint);
}
console.log(
  execSync(
    `ps -eo pid,stat,time,args | grep -v bwrap | grep ${lab.root} | cut -c1-150; find ${lab.root} -name '*.log' | xargs cat | grep -v TTSR | cut -c1-330 | tail -20`,
  ).toString(),
);
await agent.close();
await lab.close();
