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

/** A batch and its worker, which load PostgreSQL's client and pg-boss from the bundle. `url` names an empty database. */
export function queuedTask(url: string): Example {
  return {
    ...sandboxedTask,
    line: 21,
    code: `git init --quiet
git -c user.name=Test -c user.email=test@example.test commit --quiet --allow-empty --message=First
export ROLLCALL_QUEUE='${url}'
rollcall worker --engine demo >&2 &
worker=$!
trap 'kill $worker' EXIT
rollcall batch . --prompt Hello --engine demo:instant --until 'echo made > made.txt' --name "packed-$$" # => 1 of 1 passed
rollcall report "packed-$$" --format csv # => completed`,
  };
}
