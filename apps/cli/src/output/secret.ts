import { childEnvironment } from "@rollcall/acp-transport";
import { Masker } from "@rollcall/helpers";

/** Hides credentials in all that the command prints. The setup adds those of the config and the flags. */
export const masker: Masker = new Masker(childEnvironment().secrets);
