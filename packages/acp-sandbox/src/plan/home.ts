// A hidden file comes into view when a program outside saves it by a rename, as Claude does all the time with one in the
// home folder. So the sandbox gets a home folder of its own, which has each entry that there was at the start.
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../attempt.js";

/** Each entry is a mount, which takes time to make. */
const mostEntries = 400;

export interface HomeCopy {
  path: string;
  /** The files and folders to show. */
  entries: string[];
  /** Each link, and where it leads. */
  links: [path: string, target: string][];
}

/** Gives nothing for a home folder that is too large, or holds another file system, whose mount may fail. */
export function copyOfHome(path: string, isHidden: (entry: string) => boolean): HomeCopy | undefined {
  return attempt(() => {
    const found = readdirSync(path, { withFileTypes: true });
    const shown = found.filter(({ name }) => !isHidden(join(path, name)));
    const pathsOf = (isLink: boolean) =>
      shown.filter((entry) => entry.isSymbolicLink() === isLink).map(({ name }) => join(path, name));
    const [entries, { dev }] = [pathsOf(false), lstatSync(path)];
    if (shown.length > mostEntries || entries.some((entry) => lstatSync(entry).dev !== dev)) return undefined;
    return { path, entries, links: pathsOf(true).map((link) => [link, readlinkSync(link)]) };
  });
}
