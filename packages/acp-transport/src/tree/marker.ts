const VARIABLE = "ROLLCALL_PROCESS_TREE";

/** Begins every marker of this host. It has to be unique, not secret. */
export const hostMarker: string = `${process.pid}-${Math.random().toString(36).slice(2)}-`;

let trees = 0;

/**
 * Descendants inherit the marker, which finds them after they have left the session and lost their parent.
 * The markers of a host further up are kept, so that it can find them too.
 */
export function markEnvironment(env: Readonly<Record<string, string>>): {
  env: Record<string, string>;
  marker: string;
} {
  const marker = `${hostMarker}${++trees}.`;
  return { env: { ...env, [VARIABLE]: `${env[VARIABLE] ?? ""}${marker}` }, marker };
}
