import { askQuestion } from "../questions/ask-question.js";
import type { VendorContext } from "../types/dialect.js";
import type { SessionScope } from "./scope.js";

export function vendorContext(session: SessionScope | undefined, signal?: AbortSignal): VendorContext {
  return {
    turnId: session?.feed.turn?.id,
    ask: async (request) => session && askQuestion(session, request, signal),
    emit: (event) => session?.feed.emit(event),
    endTurn: (stopReason) => session?.feed.turn?.endSoon(stopReason),
    reportMode: (mode) => session?.feed.reportMode(mode),
    reportTokens: (usage) => session?.feed.reportTokens(usage),
  };
}
