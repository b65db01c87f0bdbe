import type { Context } from "../context.js";

const maxManifestBytes = 1024 * 1024;

/** Where a global package would be, were `folder` its prefix's folder of commands. */
export function packageFolders({ path }: Context, folder: string, npmPackage: string): string[] {
  const windowsLayout = path.join(folder, "node_modules", npmPackage);
  const posixLayout = path.join(folder, "..", "lib", "node_modules", npmPackage);
  return path.basename(folder) === "bin" ? [posixLayout, windowsLayout] : [windowsLayout];
}

/** The file that the package's `bin` field gives for `command`. */
export function packageEntry(
  { fs, path }: Context,
  packageFolder: string,
  command: string,
): string | undefined {
  const manifest = path.join(packageFolder, "package.json");
  if (fs.kind(manifest) !== "file") return undefined;
  const bin = field(parseManifest(fs.read(manifest, maxManifestBytes)), "bin");
  // A lone string is a command with the package's own name.
  const entry =
    typeof bin === "string" && path.basename(packageFolder) === command ? bin : field(bin, command);
  if (typeof entry !== "string") return undefined;
  const file = path.join(packageFolder, entry);
  return fs.kind(file) === "file" ? file : undefined;
}

/** The folder of commands of the global prefix that holds `file`, where that prefix's own Node would be. */
export function prefixFolder({ fs, path, windows }: Context, file: string): string | undefined {
  const real = fs.realpath(file);
  const index = real.indexOf(windows ? "\\node_modules\\" : "/lib/node_modules/");
  if (index === -1) return undefined;
  return path.join(real.slice(0, index + 1), windows ? "." : "bin");
}

function parseManifest(text: string): unknown {
  try {
    return JSON.parse(text.trimStart());
  } catch {
    // A half-written install is no install, and a later prefix may hold a whole one.
    return undefined;
  }
}

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}
