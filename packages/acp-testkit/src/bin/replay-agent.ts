import { createPlayer, readTranscript } from "../replay/player.js";
import { exit, readFrames, send } from "../server/wire.js";

const [file = "", workspace] = process.argv.slice(2);

function orFail(action: () => void) {
  try {
    action();
  } catch (error) {
    process.stderr.write(`Cannot replay ${file}: ${(error as Error).message}\n`);
    void exit(1);
  }
}

orFail(() => {
  const play = createPlayer(readTranscript(file), workspace);
  play().forEach(send);
  readFrames((frame) => orFail(() => play(frame).forEach(send)));
});
