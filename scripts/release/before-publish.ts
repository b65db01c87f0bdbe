// Changes files in the checkout, for the packages that are about to be published. Do not commit the changes.
import { root } from "../workspace/packages.js";
import { run } from "../workspace/tools.js";
import { pointAtRepository } from "./repository.js";

const { GITHUB_SERVER_URL: server = "https://github.com", GITHUB_REPOSITORY: name } = process.env;

if (name) {
  pointAtRepository(root, `${server}/${name}`, await run("git", ["rev-parse", "HEAD"], { cwd: root }));
} else {
  console.error("Set GITHUB_REPOSITORY to this repository's OWNER/NAME, which each package must name.");
  process.exitCode = 1;
}
