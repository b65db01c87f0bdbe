import { existsSync } from "node:fs";
import { join } from "node:path";
import { visit } from "unist-util-visit";
import type { Page } from "./pages.js";

/** How a package's README names a page of the manual. A release makes each a link. */
export const manualPage: RegExp = /^docs\/[\w/-]+\.md$/;

/** A package's README is also read on npm and in `node_modules`, where no other file of the repository is beside it. */
export function checkPackageReadmes(workspace: string, pages: readonly Page[]): string[] {
  const faults: string[] = [];
  for (const { file, tree } of pages.filter((page) => /^(packages|apps)\//.test(page.file))) {
    visit(tree, (node) => {
      const where = `${file}:${node.position?.start.line}`;
      if ("url" in node && node.url.startsWith("../")) {
        faults.push(
          `${where}: ${node.url} is outside the package. Name a page as code, such as \`docs/cli.md\``,
        );
      }
      if (
        node.type === "inlineCode" &&
        manualPage.test(node.value) &&
        !existsSync(join(workspace, node.value))
      ) {
        faults.push(`${where}: ${node.value} does not exist`);
      }
    });
  }
  return faults;
}
