/** What a package manager's `.cmd` shim runs. */
export interface Shim {
  /** The interpreter's name or path; absent when the target is a program. */
  interpreter?: string | undefined;
  interpreterArgs: string[];
  /** Absolute, or relative to the shim's folder. */
  target: string;
  /** Folders that pnpm adds to NODE_PATH. */
  nodePath?: string | undefined;
}

/** Lines that change nothing for the target. */
const scaffolding = [
  /^(?:|ECHO off|SETLOCAL|ENDLOCAL|\) ELSE \(|\))$/i,
  /^(?:GOTO start|:start|:find_dp0|CALL :find_dp0|SET dp0=%~dp0|EXIT \/b(?: %errorlevel%)?)$/i,
  /^IF EXIST "(?:%dp0%|%~dp0)\\[^"%]+" \($/i,
  /^SET "_prog=%dp0%\\[^"%]+"$/i,
  /^SET PATHEXT=%PATHEXT:;\.JS;=;%$/i,
  /^IF NOT DEFINED NODE_PATH \($/i,
  /^SET "NODE_PATH=(?:[^"%]+;%NODE_PATH%|%NODE_PATH%;[^"%]+)"$/i,
];

const programLine = /^SET "_prog=([^"%]+)"$/i;
const nodePathLine = /^SET "NODE_PATH=([^"%]+)"$/i;
const npmPreamble =
  /^endLocal & goto #_undefined_# 2>NUL \|\| title %COMSPEC% & (?:set PATHEXT=%PATHEXT:;\.JS;=;% & )?/i;
const ownFolder = /^(?:%dp0%|%~dp0)\\/i;

/** Reads the shims of npm and pnpm. One unknown line makes the file an ordinary batch file, so no edit is lost. */
export function parseShim(text: string): Shim | undefined {
  const calls: Shim[] = [];
  let program: string | undefined;
  let nodePath: string | undefined;
  for (const line of text.split("\n").map((raw) => raw.trim().replace(/^@/, ""))) {
    if (scaffolding.some((pattern) => pattern.test(line))) continue;
    if (programLine.test(line)) program = programLine.exec(line)?.[1];
    else if (nodePathLine.test(line)) nodePath = nodePathLine.exec(line)?.[1];
    else {
      const call = parseCall(line.replace(npmPreamble, ""), program);
      if (!call) return undefined;
      calls.push(call);
    }
  }
  // pnpm writes the call twice: for an interpreter beside the shim, then for one on PATH.
  const last = calls.at(-1);
  const isOneCall = calls.length === 1 || (calls.length === 2 && /\) ELSE \(/i.test(text));
  if (!last || !isOneCall || calls.some((call) => call.target !== last.target)) return undefined;
  return { ...last, nodePath };
}

/** `[INTERPRETER [FLAG…]] "TARGET" %*` */
function parseCall(line: string, program: string | undefined): Shim | undefined {
  const words: string[] = line.match(/(?:"[^"]*"|\S)+/g) ?? [];
  if (words.pop() !== "%*") return undefined;
  const target = quotedPath(words.pop() ?? "");
  const [first, ...interpreterArgs] = words;
  if (!target || !interpreterArgs.every(isPlainWord)) return undefined;
  if (first === undefined) return { interpreterArgs, target };
  const interpreter = first === '"%_prog%"' ? program : /^[\w.-]+$/.test(first) ? first : quotedPath(first);
  if (!interpreter || /^(?:call|start|echo|rem)$/i.test(interpreter)) return undefined;
  return { interpreter, interpreterArgs, target };
}

/** A quoted path that is absolute or starts at the shim's own folder, with no other variable in it. */
function quotedPath(word: string): string | undefined {
  const text = /^"([^"]+)"$/.exec(word)?.[1] ?? "";
  const path = text.replace(ownFolder, ".\\");
  const isAnchored = path !== text || /^[a-z]:[\\/]/i.test(path);
  return isAnchored && !path.includes("%") ? path : undefined;
}

function isPlainWord(word: string): boolean {
  return /^[\w./:=@+-]+$/.test(word);
}
