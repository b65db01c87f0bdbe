import type { Dialect } from "../types/dialect.js";
import type { Approve } from "../types/permissions.js";
import type { Settings } from "./settings.js";

/** Runs a dialect's checks on one session, and gives each warning about its set-up once. */
export class SetupChecks {
  /** Whether the caller chose the model, and not the engine. */
  modelChosen = false;
  readonly #dialect: Dialect;
  readonly #cwd: string;
  readonly #shown = new Set<string>();
  readonly #waiting: string[] = [];

  constructor(dialect: Dialect, cwd: string) {
    this.#dialect = dialect;
    this.#cwd = cwd;
  }

  /** Rejects if no session may open in this folder. Its warnings wait for the first prompt, which has a reader. */
  async beforeOpening(approve?: Approve): Promise<void> {
    for (const text of (await this.#dialect.checkWorkspace?.(this.#cwd, approve)) ?? []) this.warn(text);
  }

  warn(text: string): void {
    this.#waiting.push(text);
  }

  /** Gives the warnings that are new, or throws if the prompt may not be sent. */
  beforePrompt(settings: Settings, approve?: Approve): string[] {
    const { current, choices } = settings.picker("model");
    const ofSettings = this.#dialect.checkSettings?.({
      cwd: this.#cwd,
      model: current,
      models: choices.map(({ id }) => id),
      modelChosen: this.modelChosen,
      mode: settings.picker("mode").current,
      approve,
    });
    const warnings = [...this.#waiting.splice(0), ...(ofSettings ?? [])].filter(
      (text) => !this.#shown.has(text),
    );
    for (const text of warnings) this.#shown.add(text);
    return warnings;
  }
}
