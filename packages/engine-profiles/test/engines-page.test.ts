import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { engines } from "../src/index.js";

// Without the padding of its tables.
const page = readFileSync(new URL("../../../docs/engines.md", import.meta.url), "utf8").replace(
  /\r| +(?= \|)/g,
  "",
);

describe.each(engines)(
  "the engines page on $id",
  ({ id, label, source, takes, install, dialect, limits = [] }) => {
    const section = page.split(/^## /m).find((text) => text.startsWith(`${label}\n`)) ?? "";

    it("lists the profile's limits, word for word", () => {
      const listed = section.split("Known limits:")[1]?.match(/^- .*/gm) ?? [];
      expect(listed).toEqual(limits.map((limit) => `- \`${limit.id}\`: ${limit.text}`));
    });

    it("says how to install it, how to log in, and what it takes", () => {
      expect(section.replaceAll("\\|", "|")).toContain(install?.command);
      expect(section).toContain(dialect?.loginCommand ?? "| Login |");
      const apis = takes?.apis?.map((api) => `\`${api}\``).join(", ") ?? "no";
      const row = page.split("\n").find((line) => line.startsWith(`| \`${id}\` |`));
      const takesKey = /^\| Key \| Refused/m.test(section) ? "refused" : "yes";
      expect(row).toContain(`| ${source} | ${takes?.apiKey ? takesKey : "no"} | ${apis} |`);
    });
  },
);
