export { type OpenSession, openSession } from "./agent.js";
