export type {
  ChildHandle,
  ErrorCode,
  MessageTransport,
  Spawn,
  SpawnRequest,
  Tap,
} from "@rollcall/acp-transport";
export { RollcallError, RpcError } from "@rollcall/acp-transport";
export type { ErrorKind, FailureReason } from "@rollcall/helpers";
export { effectiveCapabilities } from "./agent/capabilities.js";
export { connect } from "./agent/connect.js";
export { checkApprove, deniedReads } from "./permissions/rules.js";
export type { TurnPolicy } from "./permissions/turn-policy.js";
export { sumCosts, sumUsage } from "./turn/sums.js";
export { TurnError } from "./turn/turn-error.js";
export type {
  Agent,
  AgentInfo,
  AuthMethod,
  ConnectOptions,
  FileAccess,
  Timeouts,
  TransportOptions,
} from "./types/agent.js";
export { connectOptionNames } from "./types/agent.js";
export type {
  Capabilities,
  CapabilityName,
  DeclaredCapabilities,
  UnadvertisedCapability,
} from "./types/capabilities.js";
export { capabilityNames } from "./types/capabilities.js";
export type {
  Dialect,
  HiddenFailure,
  PermissionForm,
  PermissionReading,
  PermissionWire,
  PromptSettings,
  SettingChange,
  ToolCallWire,
  TurnClues,
  VendorContext,
} from "./types/dialect.js";
export type {
  AgentEvent,
  Cost,
  FileDiff,
  Notice,
  PermissionDecision,
  PlanEntry,
  Price,
  Prices,
  Remedy,
  SessionUsage,
  SlashCommand,
  Subagent,
  ToolCall,
  ToolKind,
  ToolStatus,
  TurnUsage,
} from "./types/events.js";
export type { ApprovalRules, Approve, PermissionHandler, PermissionRequest } from "./types/permissions.js";
export type {
  Answers,
  Question,
  QuestionHandler,
  QuestionOption,
  QuestionRequest,
} from "./types/questions.js";
export type { Confinement, Sandbox } from "./types/sandbox.js";
export type {
  Choice,
  ConfigOption,
  McpServer,
  Session,
  SessionOptions,
  SessionSummary,
} from "./types/session.js";
export type {
  AgentEventHandler,
  Attachment,
  Outcome,
  PromptOptions,
  Turn,
  TurnResult,
} from "./types/turn.js";
