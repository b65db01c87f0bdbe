import type { QuestionOption, QuestionRequest, VendorContext } from "@rollcall/acp-client";

interface PlanReview {
  plan: string;
  toolCallId?: string;
  options: readonly QuestionOption[];
}

/** A plan review has this one shape on every engine. */
export function planReview({ plan, toolCallId, options }: PlanReview): QuestionRequest {
  const question = { id: "plan", text: "Go ahead with this plan?", options };
  return { kind: "plan", plan, toolCallId, questions: [question] };
}

/** Resolves with the chosen option's id, or with nothing when the review is declined. */
export async function askAboutPlan(context: VendorContext, review: PlanReview): Promise<string | undefined> {
  return (await context.ask(planReview(review)))?.plan?.[0];
}
