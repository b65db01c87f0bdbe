import { root } from "../../workspace/packages.js";
import { writeReports } from "./reports.js";

writeReports(root);
