// Run in a package after `tsup --metafile`: writes the licences of the libraries in its bundle beside it.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { noticesFile, noticesFor } from "./notices.js";

const metafile = "dist/metafile-esm.json";
writeFileSync(`dist/${noticesFile}`, noticesFor(JSON.parse(readFileSync(metafile, "utf8")), process.cwd()));
rmSync(metafile);
