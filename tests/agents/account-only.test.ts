import { connect } from "@rollcall/acp-client";
import { connectOptions, engines } from "@rollcall/engine-profiles";
import { it } from "vitest";
import { openLab } from "../../packages/acp-verify/src/lab/lab.js";
import { pinsOf } from "../../scripts/engines/folders.js";

/** These start, but open no session without an account, so no turn can be tested. */
const needAnAccount = engines.filter(
  ({ id, source }) => source === "documented" && Object.keys(pinsOf(id)).length > 0,
);

it.for(needAnAccount)(
  "$id advertises what its profile declares, and says how to log in",
  async (profile, test) => {
    const { expect } = test;
    test.skip(
      !(process.env.AGENTS_ONLY?.split(",").includes(profile.id) ?? true),
      "AGENTS_ONLY leaves it out",
    );
    const lab = await openLab({ profile });
    test.onTestFinished(() => lab.close());
    const agent = await connect(await connectOptions(lab.profile, lab.options));
    test.onTestFinished(() => agent.close());

    const advertised = Object.entries(agent.advertised).filter(([, isOn]) => isOn === true);
    expect(Object.fromEntries(advertised)).toEqual(profile.capabilities);
    await expect(agent.newSession()).rejects.toMatchObject({
      code: "auth-required",
      hint: expect.stringContaining(profile.dialect?.loginCommand ?? "a login command"),
    });
  },
);
