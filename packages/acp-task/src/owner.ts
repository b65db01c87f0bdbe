// The program of an owner process that also runs tasks.
import { emptySetup } from "@rollcall/acp-host/spec/internal";
import { runOwner } from "@rollcall/acp-runtime/internal";
import type { SentTask } from "./run/elsewhere.js";
import { launch } from "./run/start.js";
import type { TaskOptions } from "./spec.js";
import { TaskFolder } from "./store/folder.js";
import { OpenTask } from "./store/open-task.js";

await runOwner((setup) => async (conversation, task, settings) => {
  const { id, store, stateDir, isKept, notices, work } = task as SentTask;
  const open = await OpenTask.open(
    { ...(setup ?? emptySetup(stateDir)), stateDir },
    new TaskFolder(store, id),
  );
  Object.assign(open, { isKept, wasSent: true, notices });
  const running = await launch(open, { ...settings, ...work, session: conversation } as TaskOptions);
  // Its result is in the store.
  running.result.catch(() => {});
});
