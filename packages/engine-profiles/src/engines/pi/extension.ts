export const permissionTitle = "Rollcall: allow this call?";
export const failurePrefix = "The model's request failed: ";

/**
 * The extension that pi is started with. Without it, pi asks for nothing, and ends a failed turn like any other.
 * The adapter sends `confirm` as a permission request, and `notify` as a marked message.
 */
export const extensionSource = (
  asksToRead?: boolean,
): string => `const readOnlyTools = [${asksToRead ? "" : '"read", '}"grep", "find", "ls"];

export default function (pi) {
  pi.on("tool_call", async ({ toolCallId: id, toolName: name, input }, { ui }) => {
    if (readOnlyTools.includes(name)) return undefined;
    const allowed = await ui.confirm("${permissionTitle}", JSON.stringify({ id, name, input }));
    return allowed ? undefined : { block: true, reason: "The user did not allow this call." };
  });

  let failure;
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    failure = message.stopReason === "error" ? message.errorMessage || "no cause was given" : undefined;
  });
  pi.on("agent_settled", (_event, { ui }) => {
    if (failure) ui.notify("${failurePrefix}" + failure, "error");
    failure = undefined;
  });
}
`;
