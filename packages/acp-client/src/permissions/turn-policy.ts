import { omit, pick, withoutUndefined } from "@rollcall/helpers";
import type { SessionOptions } from "../types/session.js";

/** Who answers an agent's requests. Work that a turn leaves running keeps its policy until the next turn. */
export interface TurnPolicy extends Pick<SessionOptions, "approve" | "onPermission" | "onQuestion"> {
  /** A conversation keeps what the policy leaves open in `pending`, for `answer`. Otherwise a handler answers, or it is denied. */
  holdRequests?: boolean;
  /** With `holdRequests`: how long until an unanswered request is denied. Zero: never. Default: 10 minutes. */
  answerTimeoutMs?: number;
}

export const policyNames: readonly string[] = Object.keys({
  approve: true,
  onPermission: true,
  onQuestion: true,
  holdRequests: true,
  answerTimeoutMs: true,
} satisfies Record<keyof TurnPolicy, true>);

/** The fields of a policy that these options set. */
export function policyOf(options: TurnPolicy): TurnPolicy {
  return withoutUndefined(pick(options, policyNames));
}

export function withoutPolicy<Options extends TurnPolicy>(options: Options): Omit<Options, keyof TurnPolicy> {
  return omit(options, policyNames) as Options;
}
