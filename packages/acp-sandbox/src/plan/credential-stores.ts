import { join } from "node:path";

const inHome = [
  ".ssh",
  ".gnupg",
  ".aws",
  ".azure",
  ".kube",
  ".docker/config.json",
  ".netrc",
  ".git-credentials",
  ".pypirc",
  ".pgpass",
  ".vault-token",
  ".password-store",
  ".cargo/credentials",
  ".cargo/credentials.toml",
  ".gem/credentials",
  ".m2/settings-security.xml",
  ".gradle/gradle.properties",
  ".terraform.d/credentials.tfrc.json",
  ".cache/huggingface/token",
  ".local/share/keyrings",
  ".local/share/kwalletd",
  ".mozilla",
  "Library/Keychains",
  "Library/Cookies",
  "Library/Application Support/Firefox",
  "Library/Application Support/Google/Chrome",
];

const inConfigFolder = [
  "gh",
  "glab-cli",
  "gcloud",
  "git/credentials",
  "op",
  "pnpm/auth.ini",
  "pypoetry/auth.toml",
  "containers/auth.json",
  "google-chrome",
  "chromium",
];

/** Variables with which a user moves one of them. */
const variables = [
  "GNUPGHOME",
  "AWS_SHARED_CREDENTIALS_FILE",
  "AZURE_CONFIG_DIR",
  "CLOUDSDK_CONFIG",
  "GH_CONFIG_DIR",
  "KUBECONFIG",
  "PASSWORD_STORE_DIR",
];

/** Where the usual tools keep keys, tokens and passwords. Package managers' settings are in `toolchains.ts`. */
export function credentialStores(home: string, env: Readonly<Record<string, string | undefined>>): string[] {
  const configFolders = [join(home, ".config"), env.XDG_CONFIG_HOME || join(home, ".config")];
  return [
    ...inHome.map((path) => join(home, path)),
    ...configFolders.flatMap((folder) => inConfigFolder.map((path) => join(folder, path))),
    ...(env.CARGO_HOME ? ["credentials", "credentials.toml"].map((name) => `${env.CARGO_HOME}/${name}`) : []),
    ...variables.flatMap((name) => env[name]?.split(":").filter(Boolean) ?? []),
  ];
}
