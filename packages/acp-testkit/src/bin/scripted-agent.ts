import { playScript } from "../script/play.js";

const [folder = "", ...argv] = process.argv.slice(2);
await playScript(folder, argv);
