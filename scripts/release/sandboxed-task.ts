import type { Example } from "../checks/docs/pages.js";

/** A checked task whose check passes only inside the sandbox, which is made of files beside the command's bundle. */
export const sandboxedTask: Example = {
  file: "scripts/release/sandboxed-task.ts",
  line: 9,
  language: "sh",
  runs: true,
  code: `git init --quiet
check='echo made > made.txt && ! touch ../outside.txt'
rollcall run demo Hello --sandbox --until "$check" --attempts 1 --patch ../task.patch --format result # => "outcome":"completed"
cat made.txt # => made`,
};
