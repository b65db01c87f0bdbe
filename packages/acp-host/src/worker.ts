import { serveHost } from "./remote/worker/serve.js";

// What `connectHost` runs when it is given no prefix.
await serveHost();
// A plugin may have left a timer or a socket open.
process.exit(0);
