import { runOwner } from "./owner/process.js";

// The program of an owner process.
await runOwner();
