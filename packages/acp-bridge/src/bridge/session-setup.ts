import { resolve } from "node:path";
import type { ConnectOptions } from "@rollcall/acp-client";
import { Settings, SetupChecks } from "@rollcall/acp-client/internal";
import { readOpenedSession } from "@rollcall/acp-client/wire/internal";
import { fieldsOf, textOf } from "@rollcall/helpers";

/** What one of the editor's sessions is set to, for the profile's checks of its workspace and its model. */
export class SessionSetup {
  readonly #checks: SetupChecks;
  readonly #settings = new Settings();

  /** `params` are those of the request that opens the session. */
  constructor({ dialect = {}, cwd = "." }: ConnectOptions, params: unknown) {
    this.#checks = new SetupChecks(dialect, resolve(cwd, textOf(fieldsOf(params).cwd) ?? "."));
  }

  beforeOpening(): Promise<void> {
    return this.#checks.beforeOpening();
  }

  beforePrompt(): string[] {
    return this.#checks.beforePrompt(this.#settings);
  }

  opened(result: unknown): void {
    this.#settings.open(readOpenedSession(result));
  }

  /** Takes each further request of the editor that succeeded. */
  record(method: string, params: unknown): void {
    const { modelId, configId, value } = fieldsOf(params);
    const setsModel =
      method === "session/set_config_option" && configId === this.#settings.optionFor("model")?.id;
    if (!setsModel && method !== "session/set_model") return;
    this.#settings.record("model", textOf(modelId ?? value));
    this.#checks.modelChosen = true;
  }
}
