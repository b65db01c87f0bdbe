import { isBuiltin } from "node:module";
import { dirname, resolve, sep } from "node:path";
import {
  isBundled,
  type Package,
  packageOf,
  readManifest,
  readPackages,
  shipsNotices,
} from "../../workspace/packages.js";
import { layersBelow, scope } from "./layer-table.js";
import { type Import, importsIn, parseFolder } from "./syntax.js";

const sdk = "@agentclientprotocol/sdk";
const testkit = "@rollcall/acp-testkit";
const client = "@rollcall/acp-client";
/** The SDK's runtime drops frames that it does not know, and costs several times what parsing does. */
const withoutSdk = new Set([client, ...(layersBelow(client) ?? [])]);

/** Finds dependencies and imports that go against the layers, or that no package.json declares. */
export function checkLayers(workspace: string): string[] {
  const tools = readManifest(workspace).devDependencies ?? {};
  return readPackages(workspace).flatMap((pkg) => {
    const below = layersBelow(pkg.name);
    if (!below) return `${pkg.folder}: ${pkg.name} has no row in the table of layers`;
    const { dependencies, peerDependencies, devDependencies } = pkg.manifest;
    const forTests = { ...tools, ...dependencies, ...peerDependencies, ...devDependencies, [pkg.name]: "" };
    return [
      ...dependencyFaults(pkg, below),
      ...importFaults(pkg, "src", (found, file) => sourceFault(pkg, below, found, file)),
      ...importFaults(
        pkg,
        "test",
        ({ specifier }) => !specifier.startsWith(".") && undeclared(specifier, forTests),
      ),
    ];
  });
}

function dependencyFaults({ folder, manifest }: Package, below: Set<string>): string[] {
  const shipped = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  const dev = Object.keys(manifest.devDependencies ?? {}).filter((name) => name !== testkit);
  return [...shipped, ...dev]
    .filter((name) => name.startsWith(scope) && !below.has(name))
    .map((name) => `${folder}/package.json: depends on ${name}, which is not below it`);
}

type Fault = string | false;

function importFaults(pkg: Package, folder: "src" | "test", judge: (found: Import, file: string) => Fault) {
  return parseFolder(pkg, folder).flatMap((file) =>
    importsIn(file.program).flatMap((found) => {
      const fault =
        !isBuiltin(found.specifier) && !found.specifier.startsWith("#") && judge(found, file.path);
      return fault ? `${file.place(found.node)}: ${fault}` : [];
    }),
  );
}

function sourceFault(pkg: Package, below: Set<string>, { specifier, typeOnly }: Import, file: string): Fault {
  if (specifier.startsWith(".")) {
    return (
      !resolve(dirname(file), specifier).startsWith(pkg.dir + sep) && `${specifier} is outside the package`
    );
  }
  const name = packageOf(specifier);
  if (name.startsWith(scope) && !below.has(name)) return `imports ${name}, which is not below it`;
  if (name === sdk && !typeOnly && withoutSdk.has(pkg.name)) return "loads the SDK; use `import type`";
  const { dependencies, peerDependencies, devDependencies } = pkg.manifest;
  const mayBundle = name.startsWith(scope) ? isBundled : shipsNotices;
  const needsNoInstall = typeOnly || mayBundle(pkg.manifest);
  return undeclared(specifier, {
    ...dependencies,
    ...peerDependencies,
    ...(needsNoInstall && devDependencies),
  });
}

function undeclared(specifier: string, declared: object): Fault {
  return (
    !Object.hasOwn(declared, packageOf(specifier)) && `${packageOf(specifier)} is not a declared dependency`
  );
}
