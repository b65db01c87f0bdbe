import type { SettingChange } from "../types/dialect.js";
import type { Choice, ConfigOption } from "../types/session.js";
import type { OpenedSession, Picker } from "../wire/session-results.js";

export type Setting = SettingChange["setting"];

const categories: Record<Setting, string> = { model: "model", mode: "mode", effort: "thought_level" };

/** A session's model, mode and effort, whether the agent offers them as config options or in the older lists. */
export class Settings {
  config: readonly ConfigOption[] = [];
  readonly #lists: Record<Setting, Picker>;

  constructor(unlistedModes: readonly Choice[] = []) {
    const mode = { choices: unlistedModes, current: unlistedModes[0]?.id };
    this.#lists = { model: { choices: [] }, mode, effort: { choices: [] } };
  }

  open({ config, modes, models }: OpenedSession): void {
    this.replaceConfig(config);
    if (modes) this.#lists.mode = modes;
    if (models) this.#lists.model = models;
  }

  optionFor(setting: Setting): ConfigOption | undefined {
    const selects = this.config.filter((option) => typeof option.value !== "boolean");
    return (
      selects.find((option) => option.category === categories[setting]) ??
      selects.find((option) => option.id === setting)
    );
  }

  picker(setting: Setting): Picker {
    const option = this.optionFor(setting);
    if (!option) return this.#lists[setting];
    return { current: typeof option.value === "string" ? option.value : undefined, choices: option.choices };
  }

  replaceConfig(config: readonly ConfigOption[] | undefined): void {
    if (config) this.config = config;
  }

  record(setting: Setting, value: string | undefined): void {
    if (value === undefined) return;
    const option = this.optionFor(setting);
    if (option) this.recordOption(option.id, value);
    this.#lists[setting] = { choices: this.#lists[setting].choices, current: value };
  }

  recordOption(id: string, value: string | boolean): void {
    this.config = this.config.map((option) => (option.id === id ? { ...option, value } : option));
  }
}
