import type { AgentDefinition, Fields } from "./types.js";

const settings = [
  { id: "model", name: "Model", category: "model", field: "models" },
  { id: "mode", name: "Mode", category: "mode", field: "modes" },
  { id: "effort", name: "Effort", category: "thought_level", field: "efforts" },
] as const;

export function initialSettings(agent: AgentDefinition): Fields {
  return Object.fromEntries(settings.map(({ id, field }) => [id, agent[field]?.[0]]));
}

export function configOptions(agent: AgentDefinition, current: Fields, protocolVersion: number): Fields[] {
  return settings
    .filter(({ field }) => agent[field])
    .map(({ id, name, category, field }) => ({
      [protocolVersion === 2 ? "configId" : "id"]: id,
      type: "select",
      name,
      category,
      currentValue: current[id],
      options: agent[field]?.map((value) => ({ value, name: value })),
    }));
}
