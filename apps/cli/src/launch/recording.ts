import type { Tap } from "@rollcall/acp-client";
import { recordTranscript } from "@rollcall/acp-transport";

/** The transcript that `--record` asks for, if it does. */
export function startRecording(file: string | undefined): { tap?: Tap; close(): Promise<void> } {
  return file === undefined ? { async close() {} } : recordTranscript(file);
}
