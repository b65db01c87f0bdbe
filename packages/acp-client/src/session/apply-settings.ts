import type { Link } from "../agent/link.js";
import { lateUpdateMs, waitUntilQuiet } from "../agent/timeouts.js";
import type { Session, SessionOptions } from "../types/session.js";

interface WantedSetting {
  name: string;
  set(): Promise<void>;
  read(): unknown;
}

/** Effort comes after the model, on which its choices depend. */
function wantedSettings(
  session: Session,
  { model, effort, mode, config = {} }: SessionOptions,
): WantedSetting[] {
  return [
    model === undefined
      ? []
      : { name: "model", set: () => session.setModel(model), read: () => session.model },
    effort === undefined
      ? []
      : { name: "effort", set: () => session.setEffort(effort), read: () => session.effort },
    mode === undefined ? [] : { name: "mode", set: () => session.setMode(mode), read: () => session.mode },
    Object.entries(config).map(([name, value]) => ({
      name,
      set: () => session.setConfig(name, value),
      read: () => session.config.find(({ id }) => id === name)?.value,
    })),
  ].flat();
}

/** Sets all that the caller gave, and checks that it still holds at the end, since one change can undo another. */
export async function applySettings(session: Session, options: SessionOptions, link: Link): Promise<void> {
  const wanted = wantedSettings(session, options);
  if (wanted.length === 0) return;
  const chosen = new Map<WantedSetting, unknown>();
  const isUndone = (setting: WantedSetting) => !chosen.has(setting) || setting.read() !== chosen.get(setting);
  for (let round = 0; round < 2 && wanted.some(isUndone); round++) {
    for (const setting of wanted.filter(isUndone)) {
      await setting.set();
      if (!chosen.has(setting)) chosen.set(setting, setting.read());
    }
    await waitUntilQuiet(lateUpdateMs, 0, () => 0);
  }
  const undone = wanted.find(isUndone);
  if (!undone) return;
  const [given, reported] = [chosen.get(undone), undone.read()].map(String);
  throw link.error("agent-error", `accepted ${undone.name} = ${given}, but then reports ${reported}.`);
}
