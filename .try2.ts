import { execSync } from "node:child_process";
import { connect } from "./packages/acp-client/src/index.js";
import { openLab } from "./packages/acp-verify/src/lab/lab.js";
import { kilo } from "./packages/engine-profiles/src/engines/kilo/profile.js";
import { connectOptions } from "./packages/engine-profiles/src/index.js";

const lab = await openLab({ profile: kilo, recipe: kilo.recipe });
const agent = await connect({
  ...(await connectOptions(lab.profile, lab.options)),
  timeouts: { turnMs: 25000, initializeMs: 90000, sessionMs: 90000 },
});
const s = await agent.newSession();
await lab.model.close();
console.log(
  await s
    .prompt(lab.model.script({ cut: "half of it " }).prompt)
    .result.catch((e) => e.message + " " + e.retryable),
);
console.log(
  execSync(
    ` ls -a ${lab.home}/.config/kilo ${lab.home}/.local/share/kilo/log; cat ${lab.home}/.local/share/kilo/log/* | grep -i "plugin\\|offline\\|network\\|error" | cut -c1-330 | tail -20`,
  ).toString(),
);
await agent.close();
await lab.close().catch(() => {});
