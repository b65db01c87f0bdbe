import { type Fields, fieldsOf, textOf } from "@rollcall/helpers";
import { cloudVariables } from "../../launch/provider-variables.js";
import { allEntries } from "../../launch/settings-files.js";

/** The providers of OpenCode's catalogue whose variables do not start with their own name, by the start of their id. */
const irregular: Readonly<Record<string, readonly string[]>> = {
  abliteration: ["ABLIT_KEY"],
  alibaba: ["DASHSCOPE_API_KEY", "ALIBABA_CODING_PLAN_API_KEY", "ALIBABA_TOKEN_PLAN_API_KEY"],
  "amazon-bedrock": cloudVariables.aws,
  azure: ["AZURE_API_KEY", "AZURE_COGNITIVE_SERVICES_API_KEY"],
  clarifai: ["CLARIFAI_PAT"],
  commandcode: ["CMD_API_KEY"],
  coralbricks: ["CORAL_API_KEY"],
  digitalocean: ["DIGITALOCEAN_ACCESS_TOKEN"],
  "google-vertex": [...cloudVariables.google, "GOOGLE_VERTEX_API_KEY"],
  huggingface: ["HF_TOKEN"],
  "io-net": ["IOINTELLIGENCE_API_KEY"],
  meta: ["META_MODEL_API_KEY"],
  modal: ["MODAL_PROXY_TOKEN"],
  neon: ["NEON_AI_GATEWAY_TOKEN"],
  oci: ["OCI_GENAI_API_KEY"],
  runinfra: ["RUNINFRA_GATEWAY_KEY"],
  "sap-ai-core": ["AICORE_SERVICE_KEY"],
  "snowflake-cortex": ["SNOWFLAKE_CORTEX_PAT"],
  submodel: ["SUBMODEL_INSTAGEN_ACCESS_KEY"],
  "the-grid": ["THEGRID_API_KEY"],
  thinkingmachines: ["TINKER_API_KEY"],
  vercel: ["AI_GATEWAY_API_KEY"],
  vispark: ["VISPARK_LAB_API_KEY"],
  volcengine: ["ARK_API_KEY", "ARK_CODING_PLAN_API_KEY"],
  watsonx: ["WATSONX_AI_APIKEY"],
  zai: ["ZHIPU_API_KEY"],
  zenifra: ["ZENIFRA_AI_KEY"],
};

export function providerOf(model: string): string {
  return model.split("/")[0] ?? "";
}

/** The variables of each provider that these settings define, enable, or take a model from. */
export function providerVariables(config: Fields): string[] {
  const models = allEntries(config).flatMap(
    ([key, value]) => (/^(small_)?model$/.test(key) && textOf(value)) || [],
  );
  const enabled = Array.isArray(config.enabled_providers) ? config.enabled_providers.map(String) : [];
  return [...Object.keys(fieldsOf(config.provider)), ...enabled, ...models.map(providerOf)].flatMap(
    variablesOf,
  );
}

/** As a rule, `kimi-code-plan` reads `KIMI_API_KEY`, `KIMI_CODE_API_KEY` or the like. */
function variablesOf(id: string): readonly string[] {
  const listed = Object.entries(irregular).find(([start]) => id === start || id.startsWith(`${start}-`));
  if (listed) return listed[1];
  const words = id.toUpperCase().split(/[^A-Z\d]+/);
  const names = words.map((_, index) => words.slice(0, index + 1).join("_"));
  return names.flatMap((name) => [
    `${name}_API_KEY`,
    `${name}_API_TOKEN`,
    `${name}_TOKEN`,
    `${name.replace(/AI$/, "")}_API_KEY`,
  ]);
}
