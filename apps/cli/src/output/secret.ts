import { createMask } from "@rollcall/acp-transport";

export const apiKey: string | undefined = process.env.ROLLCALL_API_KEY?.trim() || undefined;

/** A key such as `x` or `text` stands in for one that a local server does not need. Masking it would garble our JSON. */
const hiddenKey = apiKey && apiKey.length > 4 ? apiKey : undefined;

/** Hides the key in a whole text. */
export const mask: (text: string) => string = createMask(hiddenKey ? [hiddenKey] : []);

/** Rewrites text that arrives in pieces. It may hold some back until it sees what follows. */
export interface TextFilter {
  push(text: string): string;
  /** Gives up what is held, and starts afresh. */
  end(): string;
}

/** Hides a secret that may be split across pieces, by holding back an ending that could be its start. */
export function createMaskFilter(secret: string | undefined = hiddenKey): TextFilter {
  if (!secret) return { push: (text) => text, end: () => "" };
  const hide = createMask([secret]);
  let held = "";
  return {
    push(piece) {
      const text = hide(held + piece);
      let start = text.indexOf(secret.charAt(0), text.length - secret.length + 1);
      while (start !== -1 && !secret.startsWith(text.slice(start))) {
        start = text.indexOf(secret.charAt(0), start + 1);
      }
      held = start === -1 ? "" : text.slice(start);
      return start === -1 ? text : text.slice(0, start);
    },
    end() {
      const rest = held;
      held = "";
      return rest;
    },
  };
}
