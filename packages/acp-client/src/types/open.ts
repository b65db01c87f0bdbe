/** A union that can grow: handle the names that you know, and expect others. */
export type Open<Name extends string> = Name | (string & {});
