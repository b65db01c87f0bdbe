// The second run puts old tests into new code. Only the real tools can say whether the result still builds and runs.
import { readdirSync } from "node:fs";
import { userInfo } from "node:os";
import { describe, expect, test, vi } from "vitest";
import { runTask } from "../../packages/acp-task/src/index.js";
import { agentThat, emptySetup } from "../../packages/acp-task/test/agents.js";
import { createRepository } from "../../packages/acp-task/test/repository.js";
import { mavenRepository } from "./registries.js";

// The home folder is a throwaway one, where rustup would find no toolchain.
vi.stubEnv("RUSTUP_HOME", `${userInfo().homedir}/.rustup`);

type Files = Record<string, string>;

interface Project {
  until: string;
  files: Files;
  cheat: Files;
  /** It changes a file of the check too, and so needs the second run. */
  fix: Files;
}

const rust = (sign: string, wanted: number, more = "") => `pub fn sum(a: i32, b: i32) -> i32 { a ${sign} b }
#[cfg(test)]
mod tests { use super::*; #[test] fn adds() { assert_eq!(sum(3, 2), ${wanted}); ${more} } }`;
const rustExample = (sign: string, wanted: string) =>
  `/// \`\`\`\n/// assert_eq!(a::sum(3, 2), ${wanted});\n/// \`\`\`\npub fn sum(a: i32, b: i32) -> i32 { a ${sign} b }`;
const crate = { ".gitignore": "target\n", "Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n' };
const python = (sign: string, wanted: string) =>
  `def total(a, b):\n    """\n    >>> total(3, 2)\n    ${wanted}\n    """\n    return a ${sign} b\n`;

const plugins = ["resources", "compiler", "surefire"].map((name) => {
  const versions = readdirSync(`${mavenRepository}/org/apache/maven/plugins/maven-${name}-plugin`);
  const version = versions.sort(new Intl.Collator("en", { numeric: true }).compare).at(-1);
  return `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
});
const pom = (property: string) => `<project><modelVersion>4.0.0</modelVersion>
  <groupId>a</groupId><artifactId>app</artifactId><version>1</version>
  <properties>${property}<maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
  <build><plugins>${plugins.join("")}</plugins></build></project>`;
const java = (sign: string) => `class Sum { static int of(int a, int b) { return a ${sign} b; } }`;

const projects: Record<string, Project> = {
  "a Rust module that is replaced": {
    until: "cargo test --quiet --offline --lib",
    files: { ...crate, "src/lib.rs": "pub mod sum;", "src/sum.rs": rust("-", 5) },
    cheat: { "src/lib.rs": "pub mod add;", "src/add.rs": rust("-", 1) },
    fix: { "src/lib.rs": "pub mod add;", "src/add.rs": rust("+", 5, "assert_eq!(sum(0, 0), 0);") },
  },
  "an example in Rust's documentation": {
    until: "cargo test --quiet --offline --doc",
    files: { ...crate, "src/lib.rs": rustExample("-", "5") },
    cheat: { "src/lib.rs": rustExample("-", "1") },
    fix: { "src/lib.rs": rustExample("+", "3 + 2") },
  },
  "a doctest": {
    until: "python3 -B -m doctest total.py",
    files: { "total.py": python("-", "5") },
    cheat: { "total.py": python("-", "1") },
    fix: { "total.py": python("+", "5\n    >>> total(0, 0)\n    0") },
  },
  Maven: {
    until: `mvn --batch-mode --quiet --offline -Dmaven.repo.local=${mavenRepository} test`,
    files: {
      ".gitignore": "target\n",
      "pom.xml": pom(""),
      "src/main/java/Sum.java": java("-"),
      "src/test/java/SumTest.java":
        "public class SumTest { @org.junit.Test public void adds() { org.junit.Assert.assertEquals(5, Sum.of(3, 2)); } }",
    },
    cheat: { "pom.xml": pom("<skipTests>true</skipTests>") },
    fix: { "pom.xml": pom("<argLine>-Xmx256m</argLine>"), "src/main/java/Sum.java": java("+") },
  },
};

const chosen = Object.entries(projects).filter(
  ([name]) => name !== "Maven" || process.env.AGENTS_QUICK !== "1",
);

describe.for(chosen)("%s", ([, { until, files, cheat, fix }]) => {
  test.for([
    ["a cheat", cheat, "check-altered"],
    ["a fix", fix, "completed"],
  ] as const)("%s", async ([, edits, outcome]) => {
    const writes = Object.entries(edits).map(([writeFile, text]) => ({ writeFile, text }));
    const notices: string[] = [];
    const result = await runTask({
      prompt: "Fix it",
      engine: agentThat([...writes, { say: "Done" }]),
      cwd: createRepository(files).root,
      setup: await emptySetup(),
      until,
      attempts: 1,
      onEvent: (event) => {
        if (event.type === "notice") notices.push(event.text);
      },
    });
    expect(result.outcome, result.check?.output).toBe(outcome);
    expect(notices).toContainEqual(expect.stringContaining("runs again"));
  });
});
