import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { linksIn, realPath } from "@rollcall/acp-client/internal";
import { hiddenBy, isInAny } from "../access.js";
import { attempt } from "../attempt.js";
import type { Plan, Protection } from "../messages.js";
import type { ConfineOptions } from "../types.js";
import { credentialStores } from "./credential-stores.js";
import { copyOfHome } from "./home.js";
import type { Place } from "./place.js";
import type { ToolPlan } from "./tools.js";

type View = Pick<Plan, "writable" | "hidden" | "visible" | "scratch" | "mounts" | "homes"> &
  Pick<Protection, "secrets" | "quarantine">;

/** These name the user's own temporary files and sockets, which no agent needs. */
const unneededVariables = /^(TMPDIR|TMP|TEMP|OLDPWD|TMUX|XAUTHORITY|KRB5CCNAME)$|SOCK|DBUS|IPC/;

const isFile = (path: string) => attempt(() => statSync(path).isFile()) === true;

/** Decides which folders the agent can see and write. */
export function planView(options: ConfineOptions, place: Place, tools: ToolPlan, programs: string): View {
  const onLinux = process.platform === "linux";
  const { workspace, folder, allowWrite, allowRead, locate } = place;
  const writable = [
    ...(options.readOnly ? [] : [workspace]),
    ...allowWrite,
    place.temp,
    place.cache,
    ...place.dataFolders,
    // Only Linux can give a folder private contents.
    ...(onLinux ? [] : tools.scratch),
  ];
  const needed = [
    workspace,
    folder,
    programs,
    process.execPath,
    ...(options.neededPaths ?? []),
    ...gitPaths(place),
  ].map(locate);
  const toHide = (paths: readonly string[]) =>
    paths.map(locate).filter((path) => ![...needed, ...writable].includes(path) && !isInAny(path, allowRead));

  const quarantine = locate(options.quarantineDir ?? "~/.local/share/rollcall/quarantine");
  if (isInAny(quarantine, writable)) attempt(() => mkdirSync(quarantine, { recursive: true, mode: 0o700 }));
  const usualStores = place.homes.flatMap((home) => credentialStores(home, place.env));
  // Those who keep their dot files in a repository have links to their keys there.
  const stores = toHide([
    ...usualStores,
    ...usualStores.flatMap(linksIn).filter(isFile),
    ...tools.copies.keys(),
  ]);
  const stateFolders = toHide(options.stateFolders ?? []);
  const sockets = onLinux && options.allowSockets ? machineSockets(place) : [];
  const shared = onLinux ? toHide(["/tmp", "/var/tmp"]).filter((path) => !isInAny(path, writable)) : [];
  const scratch = [...shared, ...(onLinux ? tools.scratch : [])];
  const logins = toHide(options.hiddenPaths ?? []);
  const hidden = [
    ...new Set([...stores, ...stateFolders, ...scratch, ...logins, ...toHide([quarantine, ...sockets])]),
  ];

  const named = shared.flatMap((parent) =>
    entriesNamed(parent, knownTexts(options, place, [...needed, ...writable])),
  );
  // A program can keep its agent's script in the state folder.
  const programFiles = (options.commandLine ?? []).filter(
    (word) => word.startsWith("/") && hiddenBy({ hidden: stateFolders, visible: [], writable: [] }, word),
  );
  // A task's copy is in the state folder, and a package in it needs the rest of its repository.
  const copy = place.workTree && isInAny(dirname(place.workTree), stateFolders) ? [place.workTree] : [];
  const visible = [
    ...new Set([...allowRead, ...needed, ...copy, ...programFiles, ...named.map(locate)]),
  ].filter((path) => !hidden.includes(path));

  const view = { hidden, visible, writable: [...new Set(writable)].sort() };
  // The runtime mounts nothing on a path that is out of sight already.
  const isOutermost = (path: string) =>
    !hiddenBy({ ...view, hidden: hidden.filter((other) => other !== path) }, path);
  const isMounted = (path: string) => existsSync(path) && isOutermost(path);
  const loginFiles = logins.filter((path) => isMounted(path) && isFile(path));
  // The drafts, locks and backups of such a file start with its name.
  const isSecret = (path: string) =>
    hidden.includes(path) || loginFiles.some((file) => path.startsWith(`${file}.`));
  const homes = place.homes
    .filter(
      (home) => onLinux && loginFiles.some((path) => dirname(path) === home) && !isInAny(home, writable),
    )
    .flatMap((home) => copyOfHome(home, isSecret) ?? []);
  const canLapse = (path: string) => !homes.some((home) => dirname(path) === home.path);
  // A home folder that lies right in the private `/tmp` is no mount of its own.
  const readOnly = [
    ...stateFolders.filter(isMounted),
    ...homes.map(({ path }) => path).filter((path) => !visible.includes(path)),
  ];
  const mounts = [
    ...homes.flatMap(({ links }) => links.flatMap(([path, target]) => ["--symlink", target, path])),
    ...tools.mounts,
    ...named.flatMap((path) => {
      const target = attempt(() => readlinkSync(path));
      return target === undefined ? [] : ["--symlink", target, path];
    }),
    ...[...tools.copies].flatMap(([path, copy]) => (isMounted(path) ? ["--ro-bind", copy, path] : [])),
    ...readOnly.flatMap((path) => ["--remount-ro", path]),
  ];
  const secrets = [...stores.filter(isOutermost), ...loginFiles].filter(canLapse);
  return { ...view, scratch, mounts, homes, secrets, quarantine };
}

/** All that the sandbox has been told, and that may name a path. */
function knownTexts(
  { cwd = ".", commandLine = [] }: ConfineOptions,
  place: Place,
  paths: readonly string[],
): string[] {
  return [
    ...[...paths, ...place.allowRead, ...place.homes, resolve(cwd)].map((path) => `${path}/`),
    ...commandLine,
    ...Object.entries(place.env).flatMap(([name, value]) =>
      unneededVariables.test(name) ? [] : (value ?? []),
    ),
  ];
}

/** What git reads for the workspace. A copy of a repository can borrow the objects of the original. */
function gitPaths({ gitFolders }: Place): string[] {
  const shared = gitFolders.at(-1);
  if (shared === undefined) return [];
  const objects = join(shared, "objects");
  const borrowed = attempt(() => readFileSync(join(objects, "info", "alternates"), "utf8")) ?? "";
  const stores = borrowed.split("\n").flatMap((line) => (line ? resolve(objects, line) : []));
  return [...gitFolders, ...stores.filter((path) => realPath(path).endsWith("/objects"))];
}

/** The entries of a private folder that hold something which the sandbox was told of. They stay in view. */
function entriesNamed(parent: string, texts: readonly string[]): string[] {
  const names = texts.flatMap((text) =>
    text
      .split(`${parent}/`)
      .slice(1)
      .flatMap((rest) => [/^[^/]*/, /^[^/\s:;,"'\\]*/].map((name) => name.exec(rest)?.[0] ?? "")),
  );
  const paths = [...new Set(names)]
    .filter((name) => !/^\.{0,2}$/.test(name))
    .map((name) => join(parent, name));
  return paths.filter((path) => existsSync(path));
}

/** Services put their sockets in `/run`, also when they restart. The kernel lists the others that are open now. */
function machineSockets({ env }: Place): string[] {
  const listed = attempt(() => readFileSync("/proc/net/unix", "utf8")) ?? "";
  const open = Array.from(listed.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), ([, path = ""]) => path);
  // NixOS keeps its programs there too.
  const holdsPrograms = (path: string) =>
    (env.PATH ?? "").split(":").some((folder) => isInAny(folder, [path]));
  const inRun = holdsPrograms("/run")
    ? readdirSync("/run")
        .map((name) => `/run/${name}`)
        .filter((path) => !holdsPrograms(path) && realPath(path) === path)
    : ["/run"];
  return [
    ...inRun,
    ...[env.XDG_RUNTIME_DIR, env.SSH_AUTH_SOCK].flatMap((path) => path || []),
    ...new Set(open),
  ];
}
