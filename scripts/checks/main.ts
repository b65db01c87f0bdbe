// The checks that need a build and no network. Arguments choose among them by name.
import { engines } from "../../packages/engine-profiles/src/engines/list.js";
import { root } from "../workspace/packages.js";
import { runChecks } from "../workspace/run-checks.js";
import { checkReports } from "./api/reports.js";
import { checkDocs } from "./docs/docs.js";
import { checkEngineIds } from "./source/engine-ids.js";

const ids = engines.map(({ id }) => id);

process.exitCode = await runChecks(
  {
    "engine-ids": () => checkEngineIds(root, ids),
    api: () => checkReports(root),
    docs: () => checkDocs(root),
  },
  process.argv.slice(2),
);
