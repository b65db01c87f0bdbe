// Run in a package after `tsup --metafile`: writes the licences of the libraries in its bundle beside it.
// Usage: write-notices.ts [FORMAT], where the default is esm.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { noticesFile, noticesFor } from "./notices.js";

const [format = "esm"] = process.argv.slice(2);
const metafile = `dist/metafile-${format}.json`;
writeFileSync(`dist/${noticesFile}`, noticesFor(JSON.parse(readFileSync(metafile, "utf8")), process.cwd()));
rmSync(metafile);
