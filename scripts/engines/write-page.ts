import { readFileSync, writeFileSync } from "node:fs";
import { currentPage, pagePath } from "./page.js";

writeFileSync(pagePath, await currentPage(readFileSync(pagePath, "utf8")));
