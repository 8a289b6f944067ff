// The public interface. It is declared in types/index.d.ts and explained in API.md.
export { EnvelopeError, JoinError, StreamError, TailsealError } from "./errors.js";
export { open, verify } from "./open.js";
export { Reader } from "./reader.js";
export { openFrom, sealFrom, verifyFrom } from "./source.js";
export { seal } from "./writer.js";
export { join } from "./parts/join.js";
export { split } from "./parts/split.js";
export { StreamReader } from "./stream/reader.js";
export { StreamReceiver } from "./stream/receiver.js";
export { createOpenStream, createReceiveStream, createSealStream } from "./stream/transforms.js";
export { StreamWriter } from "./stream/writer.js";
export { pieceOf } from "./piece.js";
export { UnfinishedError, sealReply } from "./reply/seal.js";
