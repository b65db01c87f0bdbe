// Runs the guides' commands in order. The engines, `gh` and `npm ci` are stand-ins, and the rest is real.
import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { projectFor } from "./project.js";

function commandsOf(guide: string): string {
  const page = readFileSync(new URL(`../../docs/guides/${guide}.md`, import.meta.url), "utf8");
  return [...page.matchAll(/^```sh\n([^]*?)^```/gm)]
    .map(([, code]) => code)
    .join("")
    .replaceAll(/--engine (\w+)(:\w+)?/g, "--engine like-$1");
}

const fix = `test -f stubborn || { echo right > sum.txt; echo '{"devDependencies": {"vitest": "4"}}' > package.json; }`;
const standIns = `
printf '#!/bin/sh\\ncase "$1" in ci) ;; config) echo https://packages.example.test/ ;; *) grep -qx right sum.txt ;; esac\\n' > bin/npm
cat > bin/gh <<'END'
#!/bin/sh
if [ "$1" = repo ]; then git clone -q "$OUT/$3" "$4"; else cat > "$OUT/pull-$(basename "$PWD")"; fi
END
chmod +x bin/*`;
// The sandbox has a /tmp of its own, so a copy must bring its `npm` along.
const repository = (path: string, more = ":") =>
  `(git init -q ${path} && cp -r bin ${path} && cd ${path} && echo wrong > sum.txt && ${more} && git add . && git commit -qm First)`;
const prepare = `mkdir bin\n${standIns}\n`;
const withStandIns = 'PATH="bin:$PWD/bin:$PATH"\n';

it("the migration guide ends with a pull request for each repository that passes", async (test) => {
  skipWithoutSandbox(test);
  const { sh } = await projectFor(test, { engines: { "like-claude": fix } });
  const names = ["api", "web", "old"];
  const made = names.map((name) =>
    repository(`"$OUT/shop/${name}"`, name === "old" ? "touch stubborn" : ":"),
  );
  await sh(`${prepare}${made.join("\n")}\nprintf 'shop/%s\\n' ${names.join(" ")} > repos.txt`);
  expect(await sh(withStandIns + commandsOf("migration"))).toMatch(
    /\+right[^]*2 of 3 passed[^]*Some still fail/,
  );
  expect(await sh('cd "$OUT"; grep -l "passes" pull-*; git -C shop/web show vitest-4:sum.txt')).toBe(
    "pull-api\npull-web\nright",
  );
});

it("the guide to choosing an engine ends with each one's pass rate", async (test) => {
  skipWithoutSandbox(test);
  const engines = { "like-claude": fix, "like-codex": "echo other > sum.txt", "like-kimi": fix };
  const { sh, read } = await projectFor(test, { engines });
  await sh(`${prepare}${repository("shop")}\ngit -C shop tag bug-rounding\ngit -C shop tag bug-empty-cart`);
  const printed = await sh(withStandIns + commandsOf("choose-an-engine"));
  expect(printed.split("\n").slice(-3).sort()).toEqual([
    "like-claude: 6 of 6",
    "like-codex: 0 of 6",
    "like-kimi: 6 of 6",
  ]);
  expect(read("choose.html")).toContain("empty-cart");
});
