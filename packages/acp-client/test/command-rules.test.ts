import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Approve } from "../src/index.js";
import { decide, run, verdictOn } from "./support/judge.js";
import { folder, onWindows } from "./support/rig.js";

/** The lines, of those given, that the policy allows. */
async function allowed(
  approve: Approve,
  lines: string[],
  root?: string,
  platform = "linux",
): Promise<string[]> {
  const decisions = await Promise.all(lines.map((line) => decide(approve, run(line), root, { platform })));
  return lines.filter((_, index) => decisions[index] === "allow");
}

describe.skipIf(onWindows)("an allow rule (these lines have POSIX paths)", () => {
  const tests = { allow: ["execute:npm test *", "execute:tail *", "edit:logs/**"] };

  it("allows a line in which every command is allowed", async () => {
    const root = folder({ "sub/a": "", "logs/a": "" });
    const lines = [
      "npm test",
      "npm  'test' -- 'a b' *.ts",
      "npm test 2>&1",
      "npm test 2>&1 | tail -20",
      "npm test &",
      "npm test || tail a; tail b\ntail c",
      "(npm test) && { tail a; }",
      "! time npm test # all of them",
      "if npm test; then tail a; fi",
      "npm \\\n test",
      "npm test >/dev/null 2>/dev/stderr <input >&2",
      "npm test &>/dev/null",
      "tail <<'E'\n$(rm a)\nE",
      "tail <<< text",
      "npm test -m \"$(cat <<'EOF'\nFix it (again)\n\nIt's `rm` and $(rm a).\nEOF\n)\" && tail a",
      "npm test > logs/a 2>> logs/b",
      "CI=1 NO_COLOR= LANG=C.UTF-8 PAGER=cat npm test",
      "export CI=true; npm test",
      "CI=1; npm test",
      `cd ${root} && npm test`,
      "cd sub && npm test && cd .. && npm test",
      "cd logs; npm test > a",
      "(cd sub && npm test); npm test > logs/a",
    ];
    expect(await allowed(tests, lines, root)).toEqual(lines);
  });

  it("allows no other line", async () => {
    const root = folder({ "sub/a": "", "logs/a": "", ".git/HEAD": "" });
    symlinkSync(folder(), join(root, "out"));
    const lines = [
      "npm testing",
      "'npm test'",
      "npm test && rm a",
      "npm test; rm a",
      "npm test\nrm a",
      "npm test | sh",
      "npm test & rm a",
      "npm test $(tail a)",
      'npm test "`rm a`"',
      'npm test "$(cat <<EOF\n$(rm a)\nEOF\n)"',
      "npm test \"$(cat <<'EOF'\na\nEOF\nrm a\nEOF\n)\"",
      'npm test "$(cat <<\'EOF\'\nEOF)"; rm a; "\nEOF\n)"',
      "npm test $(cat <<'EOF'\n*\nEOF\n)",
      "npm test $A",
      "npm test <(rm a)",
      "npm test 'open",
      "npm test #'\nrm a\n#'",
      "np? test",
      "npm test {a,b}",
      "tail <<E\n$(rm a)\nE",
      "npm test > a",
      "npm test >> ../logs/a",
      "npm test &> a",
      "npm test >& a",
      "npm test 3<> a",
      "npm test > logs/$A",
      "npm test > logs/*",
      "{ npm test; } > a",
      "npm test 1<a >/dev/stdout",
      "npm test &>/dev/null rm a",
      "npm test $'\\'; rm a #'",
      "npm test {PATH}>logs/a",
      "tail </dev/tcp/a/1",
      "NODE_OPTIONS=x npm test",
      "PAGER=sh npm test",
      "PATH=.; npm test",
      "export PATH=. && npm test",
      "CI=$(rm a) npm test",
      "for PATH in .; do npm test; done",
      "npm() { tail a; }; npm test",
      "cd .. && npm test",
      "cd out && npm test",
      "cd out/.. && npm test",
      "cd && npm test",
      "cd - && npm test",
      "cd $A && npm test",
      "cd .git && npm test",
      "cd ..",
      "cd sub && npm test > logs/a",
      "cd logs && tail a & npm test > a",
      "tail a; cd logs; npm test > a",
      "cd logs | npm test > a",
      "while cd sub; do npm test; done",
      `${"( ".repeat(5000)}npm test${" )".repeat(5000)}`,
      `npm test ${"a".repeat(200_000)}`,
    ];
    expect(await allowed(tests, lines, root)).toEqual([]);
  });

  it.for([
    [["execute:npm test"], run("npm test --watch"), "open"],
    [["execute"], run("ls && A=1 wc"), "allow"],
    [["execute"], run("ls > a"), "open"],
    [["execute", "edits"], run("ls > a"), "allow"],
    [["execute", "edits"], run("ls > .git/hooks/pre-commit"), "open"],
    [["execute:printf *", "execute:ls"], run("printf -v PATH .; ls"), "open"],
    [["execute:NODE_ENV=* npm test"], run("NODE_ENV=a CI=1 npm test"), "allow"],
    [["execute:NODE_ENV=* npm test"], run("NODE_ENV=a PATH=. npm test"), "open"],
    [["execute:git clean -fd"], run("git clean -fd", { cwd: "/workspace/sub" }), "allow"],
    [["execute:git clean -fd"], run("git clean -fd", { cwd: "/other" }), "open"],
    [["execute:git clean -fd", "execute:cd /other"], run("git clean -fd", { cwd: "/other" }), "allow"],
    [["execute:git status"], run("git status", { env: { NO_COLOR: "1" } }), "allow"],
    [["execute:git status"], run("git status", { env: { GIT_CONFIG_COUNT: "1" } }), "open"],
    [["execute:git status"], run("cd .", { env: { BASH_ENV: "a" } }), "open"],
    [[], run("cd ."), "open"],
  ] as const)("%j meets %j: %s", async ([allow, call, decision]) => {
    expect(await decide({ allow }, call)).toBe(decision);
  });

  it.for([
    [run("npm test && rm 'a b'"), { allow: ["execute:rm 'a b'"] }],
    [run("npm test", { cwd: "/other" }), { allow: ["execute:cd /other"] }],
    [run("A=1 npm test > out"), { allow: ["execute:A=1 npm test", "edit:out"] }],
    [run("echo '$A'"), { allow: ["execute:echo '$A'"] }],
    [run("npm test $A"), { approve: "all" }],
  ] as const)("says what would allow %j", async ([call, remedy]) => {
    const verdict = await verdictOn(tests, call);
    expect(verdict.remedy).toEqual(remedy);
    const withRules = { allow: [...tests.allow, ...(verdict.exactRules ?? ["all"])] };
    expect(await decide(withRules, call)).toBe("allow");
  });
});

describe("a deny rule, beside `all`,", () => {
  it.for([
    [
      "execute:rm",
      [
        "rm -rf a",
        "/bin/rm a",
        "ls && r'm' a",
        "\\rm a",
        "RM a",
        "echo $(rm a)",
        "cat <<E\n`rm a`\nE",
        "nice -n 5 rm a",
        "timeout 5 sh -c 'rm a'",
        "CI=1 sh -c 'rm a'",
        "env -i A=1 bash -o pipefail -ec 'rm a'",
        "sudo -u me rm a",
        "timeout --signal KILL 5 rm a",
        "env -S 'rm a'",
        "ls | xargs -n1 rm",
        "command rm a",
        "find . -exec rm {} +",
        "xargs -I{} sh -c '{} a'",
        "eval 'rm a'",
        "trap 'rm a' EXIT",
        "watch 'rm a'",
        "f() { rm a; }; f",
        "for a in *; do rm $a; done",
        "sh -c \"sh -c 'rm a'\"",
        "uv run sh -c 'rm a'",
        "$TOOL a",
        "r? a",
        "{rm,a}",
        "sh script",
        "echo rm a | sh",
        'sh -c "$A"',
        ". ./script",
        "rm 'open",
        "pnpm exec rm a",
        "npm exec -c 'rm a'",
        "npm -w lib x --call='rm a'",
        "npx --call=rm",
        "pnpm -c exec 'ls;rm a'",
        "yarn exec 'rm a'",
        "\"$(cat <<'E'\nrm\nE\n)\" a",
        "git -c alias.x='!rm a' x",
        "git rebase -x 'rm a'",
        `${"nice ".repeat(500)}rm a`,
      ],
      [
        "rmdir a",
        "ls | wc",
        "npm test 2>&1",
        "echo rm a",
        "grep -r rm .",
        "git rm a",
        "docker rm a",
        "npm exec -c 'ls a'",
        "npm version -m 'rm a'",
        "echo $HOME > out",
        "timeout 5 grep rm a",
        "sh -c 'ls'",
        "find . -name rm",
        "ls | xargs wc",
        "command -v rm",
        "make .",
        "git commit -m 'rm a'",
        "cat <<E\nrm a\nE",
        "for a in *; do echo $a; done",
        "npm test -- $A",
      ],
    ],
    [
      "execute:git push",
      [
        "git push",
        "git -C a push",
        "git --no-pager push -f",
        "git $A",
        "git pus?",
        "echo push | xargs git",
        "git subtree push -P a b c",
        "git subtree -P a push b c",
        "git send-pack a",
        "git-push",
        "git \"$(cat <<'E'\npush\nE\n)\"",
      ],
      [
        "git status",
        "git stash push",
        "git subtree split -P a",
        "git --no-pager stash push",
        "git log --grep push",
        "echo git push",
        "git add $A",
      ],
    ],
    [
      "execute:git push --force",
      ["git push origin main --force", "git push --forc"],
      ["git push", "git add --force"],
    ],
    ["execute:rm -rf", ["rm -fr a", "rm -r -f a", "rm a -rf"], ["rm -r a", "rm a"]],
    ["edit:.env", ["ls > .env", "sh -c 'ls >> a/.env'", "ls > $A"], ["ls > a", "ls < .env"]],
    ["read:.env", ["wc < .env"], ["wc < a"]],
  ] as [string, string[], string[]][])(
    "%s stops what it names, and nothing else",
    async ([rule, stopped, others]) => {
      expect(await allowed({ allow: ["all"], deny: [rule] }, [...stopped, ...others])).toEqual(others);
    },
  );
});

describe("on Windows", () => {
  it.for([
    ["del", "DEL notes.txt"],
    ["del", "del/q notes.txt"],
    ["del", "@del,notes.txt"],
    ["del", "echo 'a & del b'"],
    ["del", "d^el a"],
    ["del", "CMD.exe /c script"],
    ["git push", "git.exe push"],
    ["git push", "C:\\Git\\cmd\\Git.exe push origin"],
    ["npm publish", '"C:\\Program Files\\nodejs\\npm.cmd" publish'],
  ])("a rule that denies %s stops %s", async ([pattern = "", line = ""]) => {
    const lines = [line, "git.exe status 2>&1"];
    const approve = { allow: ["all"], deny: [`execute:${pattern}`] };
    expect(await allowed(approve, lines, undefined, "win32")).toEqual(lines.slice(1));
  });

  it("a line is allowed only where cmd.exe and a POSIX shell read it alike", async () => {
    const approve = { allow: ["execute:git status", "execute:echo *", "execute:.\\gradlew *"] };
    const alike = [".\\gradlew test src\\a", "git status 2>&1 && echo a", 'echo "a (b)"'];
    const unlike = [
      "g\\it status",
      "echo 'a & del b'",
      'echo "%PATH%"',
      "echo a\\&b",
      "CI=1 echo a",
      "echo a; echo b",
    ];
    expect(await allowed(approve, [...alike, ...unlike], undefined, "win32")).toEqual(alike);
    expect(await allowed(approve, unlike)).toEqual(unlike);
  });
});

describe.skipIf(onWindows)("a deny rule for files, on a command (these lines have POSIX paths)", () => {
  const approve = { allow: ["all"], deny: ["read:.env", "read:build/**", "read:~/.netrc", "edit:test/**"] };
  const project = () =>
    folder({ ".env": "", ".env.example": "", "build/a": "", "test/a.ts": "", "sub/a": "" });

  it("denies one that plainly names the file", async () => {
    const root = project();
    symlinkSync(".env", join(root, "link"));
    const lines = `cat .env
      head -n 3 './.env' | base64
      cd sub && cat ../build/a
      cat link
      cat .e*
      cat "$HOME/.netrc"
      cat $DIR/.env
      echo $(cat .env)
      sudo sh -c 'grep KEY .env'
      grep -r KEY build
      source .env
      cp .env copy
      mv .env moved
      node --env-file=.env a.js
      curl -d @.env localhost
      git add .env
      rm -rf test
      timeout 5 rm test/*.ts
      sed -i s/a/b/ test/a.ts
      echo a | tee test/new.ts
      cp sub/a test/
      git rm test/a.ts`.split(/\n\s*/);
    for (const line of lines) expect([line, await decide(approve, run(line), root)]).toEqual([line, "deny"]);
  });

  it("leaves alone one that only mentions it, or does something else with it", async () => {
    const lines = `echo .env >> .gitignore
      grep .env .gitignore
      grep -r KEY sub --exclude .env
      timeout 5 ls -l .env
      test -f .env
      find . -name .env
      git check-ignore .env
      git commit -m 'Ignore .env'
      cp .env.example .env
      cat .env.example *.md
      cd sub && cat build/a
      npm run build
      npm test
      npx vitest test/a.ts
      sed -n 1p test/a.ts
      cp test/a.ts sub/`.split(/\n\s*/);
    expect(await allowed(approve, lines, project())).toEqual(lines);
  });
});
