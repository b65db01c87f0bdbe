import type { Dialect } from "@rollcall/acp-client";

/** For an engine that lists the endpoint's model under our provider's name, which the caller need not know. */
export const selectByBareName: Dialect["select"] = ({ setting, value, session }, send) => {
  const listed = `rollcall/${value}`;
  return send(setting === "model" && session.models.some(({ id }) => id === listed) ? listed : value);
};
