// The public interface. It is declared in types/index.d.ts and explained in API.md.
export { EnvelopeError, JoinError, StreamError, TailsealError } from "./errors.js";
export { open, verify } from "./open.js";
export { Reader } from "./reader.js";
export { openFrom, sealFrom, verifyFrom } from "./source.js";
export { seal } from "./writer.js";
export { join } from "./parts/join.js";
export { split } from "./parts/split.js";
