#!/usr/bin/env node
import { main } from "./program/main.js";

// Exiting outright keeps a plugin's timer or socket from holding the command open.
void main(process.argv.slice(2)).then((code) => process.exit(code));
