/** The names in which OpenCode and a fork of it differ. */
export interface Variant {
  label: string;
  /** Also the name of its data folders and of its own provider. */
  command: string;
  /** What its variables start with. */
  prefix: string;
  /** Its settings files, and the folders of a workspace or a home that can hold them too. The last one wins. */
  fileNames: readonly string[];
  folders: readonly string[];
  /** The providers that take its own API key. */
  ownProviders: readonly string[];
  /** The agent that a session starts with. */
  defaultAgent: string;
}
