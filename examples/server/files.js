// Serves the page and its libraries as they are on disk, so there is nothing to build.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { extname } from "node:path";

const page = new URL("page/index.html", import.meta.url);

/** By the names in the page's import map. Each is served with the files beside it. */
const libraries = new Map([
  ["view", import.meta.resolve("@rollcall/acp-runtime/view")],
  ["diff", import.meta.resolve("diff")],
  ["dompurify", import.meta.resolve("dompurify")],
  ["marked", import.meta.resolve("marked")],
]);

const types = new Map([
  [".html", "text/html"],
  [".css", "text/css"],
  [".js", "text/javascript"],
  [".mjs", "text/javascript"],
]);

// A second guard behind the sanitizer: the page runs only our scripts, and loads nothing from elsewhere.
const [, importMap = ""] =
  /<script type="importmap">(.*?)<\/script>/s.exec(await readFile(page, "utf8")) ?? [];
const hash = createHash("sha256").update(importMap.replaceAll("\r\n", "\n")).digest("base64");
const policy = `default-src 'self'; script-src 'self' 'sha256-${hash}'; img-src data:; frame-ancestors 'none'`;

/** @type {(pathname: string, response: import("node:http").ServerResponse) => Promise<unknown>} */
export async function sendFile(pathname, response) {
  // The URL parser has resolved every "..", and this pattern lets no escaped one through.
  const [, library, path = "index.html"] = /^\/(?:lib\/(\w+)\/)?(\w[\w./-]*)?$/.exec(pathname) ?? [
    "",
    "none",
  ];
  const base = library === undefined ? page : libraries.get(library);
  const type = types.get(extname(path));
  const content = base && type && (await readFile(new URL(path, base)).catch(() => undefined));
  if (!content) return response.writeHead(404).end();
  response.writeHead(200, { "content-type": `${type}; charset=utf-8`, "content-security-policy": policy });
  return response.end(content);
}
