// Moves the pins of the named engines to the newest versions. With no name, prints the measured engines as JSON.
import { execa } from "execa";
import { engines } from "../../packages/engine-profiles/src/engines/list.js";
import { pinsOf, writePins } from "../engines/folders.js";

const measured = engines.filter(({ source }) => source === "measured").map(({ id }) => id);
const ids = process.argv.slice(2);
if (ids.length === 0) console.log(JSON.stringify(measured));

for (const id of ids) {
  if (!measured.includes(id))
    throw new Error(`${id} is none of the measured engines: ${measured.join(", ")}`);
  const pins = pinsOf(id);
  for (const [name, pinned] of Object.entries(pins)) {
    const { stdout: newest } = await execa("npm", ["view", `${name}@latest`, "version"]);
    console.log(
      newest === pinned ? `${name} stays at ${pinned}` : `${name} moves from ${pinned} to ${newest}`,
    );
    pins[name] = newest;
  }
  writePins(id, pins);
}
