export const capabilityNames = [
  "fork",
  "loadSession",
  "resume",
  "list",
  "close",
  "delete",
  "promptImage",
  "promptAudio",
  "embeddedContext",
  "mcpHttp",
  "mcpSse",
] as const;

export type CapabilityName = (typeof capabilityNames)[number];

/** The same names for every protocol version. */
export type Capabilities = Record<CapabilityName, boolean>;

/** A range of versions that does more than it says. Both ends are included. */
export interface UnadvertisedCapability {
  capability: CapabilityName;
  from: string;
  to?: string;
}

/** What an engine is believed to support before it has been asked. */
export interface DeclaredCapabilities extends Partial<Capabilities> {
  unadvertised?: readonly UnadvertisedCapability[];
}
