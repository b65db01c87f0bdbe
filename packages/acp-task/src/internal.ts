// For the other packages of Rollcall. It is not public.
export { createFetcher, type Fetcher } from "./batch/fetch.js";
export { isProviderRefusal, isRateLimit, Pace } from "./batch/pace.js";
export { isFinished, parseBatchRecord, withoutResult, withResult } from "./batch/record.js";
export { changesFileOf, runPlannedTask } from "./batch/run-one.js";
