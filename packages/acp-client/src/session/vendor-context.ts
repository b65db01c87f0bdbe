import { askQuestion } from "../questions/ask-question.js";
import type { VendorContext } from "../types/dialect.js";
import type { LiveSession } from "./live-session.js";

export function vendorContext(session: LiveSession | undefined, signal?: AbortSignal): VendorContext {
  return {
    turnId: session?.feed.turn?.id,
    ask: async (request) => session && askQuestion(session, request, signal),
    emit: (event) => session?.feed.emit(event),
    endTurn: (stopReason) => session?.feed.turn?.endSoon(stopReason),
    reportMode: (mode) => session?.feed.reportMode(mode),
  };
}
