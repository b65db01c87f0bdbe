// For a program that draws a turn's events, or takes a person's input.

export { findBrokenLimit } from "./questions/ask-question.js";
export { isFinal } from "./tools/call-state.js";
export { readAttachment } from "./turn/attached-file.js";
export { type EventFilter, maskDeltas } from "./turn/mask-deltas.js";
export { MessageFold } from "./turn/message-fold.js";
export { TurnSummary } from "./turn/turn-summary.js";
