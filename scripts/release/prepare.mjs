// npm runs this when it installs the repository from a git URL, and then packs the built command.
// pnpm runs it after each install in a checkout, where there is nothing to do.
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";

if (process.env.npm_config_user_agent?.startsWith("npm/") && !process.env.ROLLCALL_PREPARING) {
  const { packageManager } = JSON.parse(readFileSync("package.json", "utf8"));
  // `npm install -g` hands its `global` on, and npx would then look for pnpm in the wrong place.
  const env = { ...process.env, ROLLCALL_PREPARING: "1", npm_config_global: "false", CI: "1" };
  for (const step of ["install --frozen-lockfile", "build --filter=@rollcall/cli"]) {
    execSync(`npx -y ${packageManager} ${step}`, { env, stdio: "inherit" });
  }
}
