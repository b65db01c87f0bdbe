import type * as fs from "node:fs";

/** It is written before anything is changed. Beside it are the agent's file `N` and its replacement `N.placed`. */
export interface Journal {
  version: 1;
  pid: number;
  root: string;
  paths: string[];
  /** Folders that were made for the replacements. */
  made: string[];
}

/**
 * Ends a swap. It gives the files new times, so that build tools see the change. The journal's folder stays if
 * a file changed meanwhile. After a run of ours (`isOurs`) the agent's version wins, and later the newer one does.
 * The watchdog runs this function's text, so it must use nothing but its arguments, and define no function.
 */
export function putBack(files: typeof fs, folder: string, isOurs: boolean): void {
  const [lenient, whole] = [{ throwIfNoEntry: false }, { recursive: true, force: true }];
  const exactly = { recursive: true, verbatimSymlinks: true };
  const file = `${folder}/journal.json`;
  const journal: Journal | undefined = files.existsSync(file)
    ? JSON.parse(files.readFileSync(file, "utf8"))
    : undefined;
  if (journal && files.existsSync(journal.root)) {
    for (const [index, path] of journal.paths.entries()) {
      const [target, held] = [`${journal.root}/${path}`, `${folder}/${index}`];
      const own = files.lstatSync(held, lenient);
      // The check ran the agent's code, which may have put a link in the place of a folder.
      let isReachable = true;
      for (const { index: end } of path.matchAll(/\//g)) {
        const parent = `${journal.root}/${path.slice(0, end)}`;
        const found: fs.Stats | undefined = isReachable ? files.lstatSync(parent, lenient) : undefined;
        isReachable = found?.isDirectory() === true;
        if (isReachable || !own) continue;
        if (found?.isFile()) files.cpSync(parent, `${folder}/kept/${path.slice(0, end)}`);
        files.rmSync(parent, whole);
        files.mkdirSync(parent);
        isReachable = true;
      }
      if (!isReachable) continue;
      // These are the files at or under the path that are neither the agent's nor ours.
      const saved: string[] = [];
      const insides = [""];
      for (const inside of insides) {
        const now = files.lstatSync(target + inside, lenient);
        for (const name of now?.isDirectory() ? files.readdirSync(target + inside) : [])
          if (name !== "__pycache__") insides.push(`${inside}/${name}`);
        if (!now?.isFile() || now.size === 0) continue;
        let isKnown = false;
        for (const known of [held + inside, `${held}.placed${inside}`]) {
          if (files.existsSync(known) && files.lstatSync(known).isFile())
            isKnown ||= files.readFileSync(known).equals(files.readFileSync(target + inside));
        }
        if (!isKnown) saved.push(inside);
      }
      if (!isOurs && (saved.length > 0 || files.lstatSync(target, lenient)?.isFile() === false)) {
        if (own) files.cpSync(held, `${folder}/kept/${path}`, exactly);
        continue;
      }
      for (const inside of saved) files.cpSync(target + inside, `${folder}/kept/${path}${inside}`);
      files.rmSync(target, whole);
      if (own) files.cpSync(held, target, exactly);
      if (own?.isFile() && process.getuid?.() === 0) files.lchownSync(target, own.uid, own.gid);
      if (own?.isFile()) files.utimesSync(target, new Date(), new Date());
      if (path.endsWith(".py")) files.rmSync(target.replace(/[^/]+$/, "__pycache__"), whole);
    }
    for (const path of isOurs ? journal.made : []) {
      let isReachable = true;
      for (const { index: end } of `${path}/`.matchAll(/\//g))
        isReachable &&=
          files.lstatSync(`${journal.root}/${path.slice(0, end)}`, lenient)?.isDirectory() === true;
      // A folder stays if somebody has saved a file in it.
      const folders = isReachable ? [`${journal.root}/${path}`] : [];
      for (const each of folders) {
        for (const item of files.readdirSync(each, { withFileTypes: true }))
          if (item.isDirectory()) folders.push(`${each}/${item.name}`);
      }
      for (const each of folders.reverse()) if (files.readdirSync(each).length === 0) files.rmdirSync(each);
    }
  }
  // An earlier call that was killed may have kept some of them.
  const isKept = files.existsSync(`${folder}/kept`);
  const kept: string[] = [];
  const folders = journal && isKept ? [""] : [];
  for (const each of folders) {
    for (const item of files.readdirSync(`${folder}/kept/${each}`, { withFileTypes: true })) {
      if (item.isDirectory()) folders.push(`${each}${item.name}/`);
      else kept.push(each + item.name);
    }
  }
  if (kept.length > 0)
    files.writeFileSync(`${folder}/untold.json`, JSON.stringify({ ...journal, kept, areSaved: isOurs }));
  files.rmSync(file, whole);
  for (const name of isKept ? files.readdirSync(folder) : [""])
    if (name !== "kept" && name !== "untold.json") files.rmSync(`${folder}/${name}`, whole);
}
