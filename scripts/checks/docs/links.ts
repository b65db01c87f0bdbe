import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import Slugger from "github-slugger";
import { toString as textOf } from "mdast-util-to-string";
import { visit } from "unist-util-visit";
import { type Page, readPage } from "./pages.js";

/** Finds relative links and images whose file or heading does not exist. */
export function checkLinks(workspace: string, pages: readonly Page[]): string[] {
  const faults: string[] = [];
  for (const { file, tree } of pages) {
    visit(tree, (node) => {
      for (const url of "url" in node ? [node.url] : node.type === "html" ? urlsInHtml(node.value) : []) {
        const fault = linkFault(workspace, file, url);
        if (fault) faults.push(`${file}:${node.position?.start.line}: ${fault}`);
      }
    });
  }
  return faults;
}

function urlsInHtml(html: string): string[] {
  return [...html.matchAll(/\b(?:src|href)="([^"]+)"/g)].map(([, url = ""]) => url);
}

function linkFault(workspace: string, from: string, url: string): string | undefined {
  if (URL.canParse(url)) return undefined;
  const [path, anchor] = url.split("#").map(decodeURIComponent);
  const target = path ? posix.join(posix.dirname(from), path) : from;
  if (!existsSync(join(workspace, target))) return `${target} does not exist`;
  if (!anchor || !target.endsWith(".md")) return undefined;
  return anchorsOf(readPage(workspace, target)).has(anchor)
    ? undefined
    : `${target} has no heading #${anchor}`;
}

function anchorsOf({ tree }: Page): Set<string> {
  const slugger = new Slugger();
  const anchors = new Set<string>();
  visit(tree, "heading", (heading) => void anchors.add(slugger.slug(textOf(heading))));
  return anchors;
}
