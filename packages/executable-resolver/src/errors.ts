export type ResolveErrorCode =
  | "not-installed"
  | "missing-interpreter"
  | "not-executable"
  | "missing-cwd"
  | "unsafe-argument"
  | (string & {});

export class ResolveError extends Error {
  override readonly name: string = "ResolveError";
  readonly code: ResolveErrorCode;
  /** Where the missing thing was looked for, in order. */
  readonly searched: readonly string[];

  constructor(code: ResolveErrorCode, message: string, options: { searched?: readonly string[] } = {}) {
    super(message);
    this.code = code;
    this.searched = [...new Set(options.searched)];
  }
}
