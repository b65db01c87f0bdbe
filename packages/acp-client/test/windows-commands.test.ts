import { describe, expect, it } from "vitest";
import { allowsCommand, deniesCommand } from "../src/permissions/command-patterns.js";

describe("a command rule on Windows", () => {
  it.each([
    ["del", "DEL notes.txt"],
    ["del", "del/q notes.txt"],
    ["del", "@del,notes.txt"],
    ["git push", "git.exe push"],
    ["git push", "C:\\Git\\cmd\\Git.exe push origin"],
    ["npm publish", '"C:\\Program Files\\nodejs\\npm.cmd" publish'],
  ])("that denies %s does not let %s by", (pattern, line) => {
    expect(deniesCommand(pattern, line, "win32")).not.toBe("no");
  });

  it("that denies one command leaves another alone", () => {
    expect(deniesCommand("git push", "git.exe status", "win32")).toBe("no");
  });

  it("that allows a program does not allow a path that a POSIX shell would read as its name", () => {
    expect(allowsCommand("git status", "g\\it status", "win32")).toBe(false);
    expect(allowsCommand("git status", "g\\it status", "linux")).toBe(true);
    expect(allowsCommand(".\\gradlew *", ".\\gradlew test src\\a", "win32")).toBe(true);
  });
});
