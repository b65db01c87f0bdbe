import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { it } from "vitest";
import { serve } from "../../packages/acp-verify/src/lab/serve.js";
import { accountCases, handedKey } from "./account-cases.js";
import { chosenEngines, labFor, skipUnlessReal } from "./harness.js";

/** No cloud's SDK may look for a metadata server, and no engine may get the unrelated secret. */
const shell = {
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
  UNRELATED_TOKEN: "an-unrelated-secret",
  ROLLCALL_API_KEY: "",
};

it.concurrent.for(accountCases.map((entry) => [entry.engine, entry.title, entry] as const))(
  "%s %s",
  async ([engine, , entry], test) => {
    const { expect } = test;
    if (!entry.always || !chosenEngines.includes(engine)) skipUnlessReal(engine, test);
    const lab = await labFor(engine, test);
    const elsewhere: string[] = [];
    const other = await serve(({ url, headers }, body, response) => {
      elsewhere.push(JSON.stringify([url, headers, body.slice(0, 500)]));
      response.writeHead(400).end();
    });
    test.onTestFinished(() => other.close());
    const fill = (text: string) =>
      text
        .replaceAll("{own}", lab.model.origin)
        .replaceAll("{other}", other.origin)
        .replaceAll("{home}", lab.home);
    for (const folder of ["home", "workspace"] as const) {
      for (const [name, content] of Object.entries(entry[folder] ?? {})) {
        mkdirSync(dirname(join(lab[folder], name)), { recursive: true });
        writeFileSync(
          join(lab[folder], name),
          fill(typeof content === "string" ? content : JSON.stringify(content)),
        );
      }
    }

    const env = { ...shell, ...JSON.parse(fill(JSON.stringify(entry.env ?? {}))) };
    const { prompt, requests } = lab.model.script({ text: "Hello." });
    const { exitCode, stderr } = await lab.cli(["run", engine, prompt, ...(entry.flags ?? [])], { env });

    const headers = JSON.stringify(lab.model.requests.map((request) => request.headers));
    expect(exitCode === 0, String(stderr)).toBe(entry.sends !== undefined);
    if (entry.sends) expect(headers).toContain(entry.sends);
    else expect(requests).toEqual([]);
    if (entry.sends === handedKey) expect(headers).not.toContain("the-users-key");
    if (entry.asks) expect(requests.map(({ body }) => body).join()).toContain(entry.asks);
    if (entry.signs) expect(elsewhere.join(), String(stderr)).toContain(entry.signs);
    else expect(elsewhere).toEqual([]);
    if (entry.says) expect(stderr).toMatch(entry.says);
  },
);
