import { entriesOf, fieldsOf, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import type { Choice, ConfigOption, SessionSummary } from "../types/session.js";
import { each, maybe } from "./lenient.js";

export interface Picker {
  current?: string;
  choices: readonly Choice[];
}

export interface OpenedSession {
  sessionId?: string;
  config?: ConfigOption[];
  modes?: Picker;
  models?: Picker;
}

const text = maybe(z.string());
const labelled = { name: text, description: text };

const configOptions = each(
  z.object({
    id: text,
    configId: text,
    name: text,
    category: text,
    currentValue: maybe(z.union([z.string(), z.boolean()])),
    options: z.optional(z.unknown()),
  }),
);
const configValues = each(z.object({ value: z.string(), ...labelled }));

const opened = z.object({
  sessionId: text,
  modes: maybe(
    z.object({ currentModeId: text, availableModes: each(z.object({ id: z.string(), ...labelled })) }),
  ),
  models: maybe(
    z.object({ currentModelId: text, availableModels: each(z.object({ modelId: z.string(), ...labelled })) }),
  ),
});

const listed = z.object({
  sessions: each(z.object({ sessionId: z.string(), cwd: text, title: text, updatedAt: text })),
  nextCursor: text,
});

function choice(id: string, { name, description }: { name?: string; description?: string }): Choice {
  return withoutUndefined({ id, name: name ?? id, description });
}

export function readConfigOptions(raw: unknown): ConfigOption[] | undefined {
  if (!Array.isArray(raw)) return undefined;
  return configOptions.parse(raw).flatMap((option) => {
    const id = option.id ?? option.configId;
    if (id === undefined) return [];
    const ungrouped = entriesOf(option.options).flatMap((entry) => entry.options ?? entry);
    const choices = configValues.parse(ungrouped).map((entry) => choice(entry.value, entry));
    return withoutUndefined({
      id,
      name: option.name ?? id,
      category: option.category,
      value: option.currentValue,
      choices,
    });
  });
}

export function readOpenedSession(raw: unknown): OpenedSession {
  const { sessionId, modes, models } = opened.parse(fieldsOf(raw));
  return {
    sessionId,
    config: readConfigOptions(fieldsOf(raw).configOptions),
    modes: modes && {
      current: modes.currentModeId,
      choices: modes.availableModes.map((mode) => choice(mode.id, mode)),
    },
    models: models && {
      current: models.currentModelId,
      choices: models.availableModels.map((model) => choice(model.modelId, model)),
    },
  };
}

export function readSessionPage(raw: unknown): { sessions: SessionSummary[]; nextCursor?: string } {
  const { sessions, nextCursor } = listed.parse(fieldsOf(raw));
  return {
    sessions: sessions.map(({ sessionId, ...rest }) => withoutUndefined({ id: sessionId, ...rest })),
    nextCursor,
  };
}
