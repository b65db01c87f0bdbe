export { engineFields } from "./define/engine-schema.js";
