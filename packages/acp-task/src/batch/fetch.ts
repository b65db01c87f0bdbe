import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { maskUrl, messageOf, RollcallError } from "@rollcall/helpers";
import pLimit from "p-limit";
import { findGit, git, withVariables } from "../workspace/git.js";
import { hash, slug } from "./plan.js";

const fetchTimeoutMs = 10 * 60_000;

/** Gives a bare repository that has the commit which `ref` names in `repo`. */
export type Fetcher = (repo: string, ref: string) => Promise<{ cwd: string; ref: string }>;

/** Keeps a clone of each repository in `folder`. It fetches each once, and again only for a commit that it lacks. */
export function createFetcher(folder: string, signal?: AbortSignal): Fetcher {
  const clones = new Map<string, (ref: string) => ReturnType<Fetcher>>();
  return (repo, ref) => {
    const clone = clones.get(repo) ?? openClone(folder, repo, signal);
    clones.set(repo, clone);
    return clone(ref);
  };
}

function openClone(folder: string, repo: string, signal: AbortSignal | undefined) {
  const shown = /^\w+:\/\//.test(repo) ? maskUrl(repo) : repo;
  const name = slug(/([^/:]*?)(\.git)?\/*$/.exec(shown)?.[1] ?? "").slice(0, 40) || "repository";
  const cwd = join(folder, hash(shown).slice(0, 12), `${name}.git`);
  const oneAtATime = pLimit(1);
  let isFetched = false;

  function run(args: string[], accepts?: (exitCode: number) => boolean): Promise<string> {
    const stop = AbortSignal.any([AbortSignal.timeout(fetchTimeoutMs), ...(signal ? [signal] : [])]);
    const variables = {
      GIT_DIR: cwd,
      GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
      GIT_TERMINAL_PROMPT: "0",
    };
    return git(withVariables({ ...findGit(cwd), signal: stop }, variables), args, { accepts });
  }
  // Neither the settings nor FETCH_HEAD get the URL, which may hold a token.
  const fetch = (...refspecs: string[]) =>
    run(["fetch", "--quiet", "--no-write-fetch-head", "--no-auto-gc", "--end-of-options", repo, ...refspecs]);
  async function find(ref: string): Promise<string> {
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`];
    return (await run(args, (exitCode) => exitCode <= 1)).trim();
  }

  async function locate(ref: string): Promise<string> {
    if (!isFetched) {
      await mkdir(cwd, { recursive: true, mode: 0o700 });
      await run(["init", "--quiet", "--bare", "--template="]);
      // The clone's own branches are those that tasks make.
      await fetch("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*");
      isFetched = true;
    }
    const known = ref === "HEAD" ? "" : (await find(`refs/remotes/origin/${ref}`)) || (await find(ref));
    if (known) return known;
    const kept = `refs/fetched/${hash(ref)}`;
    await fetch(`+${ref}:${kept}`);
    return find(kept);
  }

  const commits = new Map<string, string>();
  return (ref: string) =>
    oneAtATime(async () => {
      try {
        commits.set(ref, commits.get(ref) ?? (await locate(ref)));
        return { cwd, ref: commits.get(ref) as string };
      } catch (cause) {
        const reason = messageOf(cause).replace(`git fetch failed in ${cwd}: `, "").replaceAll(repo, shown);
        throw new RollcallError("fetch-failed", `Cannot fetch ${ref} of ${shown}: ${reason}`);
      }
    });
}
