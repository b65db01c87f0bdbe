import { fileURLToPath } from "node:url";

const packages = fileURLToPath(new URL("../packages", import.meta.url));

/** Vite aliases. The root package cannot depend on the workspace's own, because npm reads it to install from a git URL. */
export const builtPackages = [
  { find: /^@rollcall\/((?!canary-plugin)[^/]+)$/, replacement: `${packages}/$1/dist/index.js` },
  { find: /^@rollcall\/([^/]+)\/([\w/-]+)$/, replacement: `${packages}/$1/dist/$2.js` },
];
