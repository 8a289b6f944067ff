// The public types. `make lint` checks the code in src/ against them.

/** Bytes, in any container whose elements are bytes. A Node Buffer is a Uint8Array. */
export type Bytes = Uint8Array | Uint8ClampedArray | Int8Array | DataView | ArrayBuffer | SharedArrayBuffer;

/** Bytes, or a string that stands for its UTF-8. */
export type Data = string | Bytes;

/** A Uint8Array with an ordinary buffer, as Blob and fetch want. Spelt so that TypeScript before 5.7 reads it too. */
export type OwnBytes = ReturnType<Uint8Array["slice"]>;

/** Only `intact` says anything about the body. */
export type Verdict = "intact" | "truncated" | "altered" | "unsealed" | "unsupported";

/** The first and the last number of a range. A range with no known end has null. */
export type NumberRange = [first: number, last: number | null];

/** A fresh incremental SHA-256, such as Node's `createHash("sha256")`. */
export interface Sha256 {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
}

// Envelopes

/** A region of the input. `end` is the end line up to its digest. */
export type Place = "before" | "begin" | "body" | "end" | "digest" | "after";

export interface Report {
  verdict: Verdict;
  /** The body's length according to the begin line, or null if no sound begin line arrived. */
  declaredBytes: number | null;
  /** How many bytes arrived where the body should be. Never more than `declaredBytes`. */
  receivedBytes: number;
  /** Where the body starts in the input, or null if no sound begin line arrived. */
  bodyOffset: number | null;
  /** How many bytes of the input fit an envelope: the offset of a cut, or of the first misfit. */
  offset: number;
  /** The region that `offset` is in. */
  place: Place;
}

/** Wraps a string in an envelope. */
export function seal(body: string, hash?: Sha256): string;
/** Wraps bytes in an envelope. */
export function seal(body: Bytes, hash?: Sha256): OwnBytes;
/** Wraps a list of chunks in an envelope. With an array and a hash, the result shares the chunks' memory. */
export function seal(body: readonly Data[] | (Iterable<Data> & object), hash?: Sha256): Uint8Array[];
export function seal(body: Data, hash?: Sha256): string | OwnBytes;

/** Judges a message. A bad verdict is returned, not thrown. */
export function verify(message: Data): Report;

/**
 * The body of an intact message, as a string if the message is one.
 * @throws {EnvelopeError} for any other verdict
 */
export function open(message: string): string;
export function open(message: Bytes): OwnBytes;
export function open(message: Data): string | OwnBytes;

/** Chunks that arrive over time, such as `response.body` or a Node stream. */
export type Source = ReadableStream<Data> | AsyncIterable<Data> | Blob;

/** Like `verify`, in constant memory. */
export function verifyFrom(source: Source): Promise<Report>;

/** Like `open`. It holds the body, and rejects with a RangeError past `maxBodyBytes` (1 GiB by default). */
export function openFrom(source: Source, options?: { maxBodyBytes?: number }): Promise<OwnBytes>;

/** Like `seal`. It holds the body, and rejects with a RangeError past `maxBodyBytes` (1 GiB by default). */
export function sealFrom(source: Source, options?: { maxBodyBytes?: number }): Promise<OwnBytes>;

export type Piece =
  | { kind: "part"; number: number; count: number }
  | { kind: "frame"; number: number; id: string; last: boolean };

/** Whether the body of an intact envelope is a piece, that is one part or one frame, and so need not be a whole message. */
export function pieceOf(body: Data): Piece | null;

export interface ReaderOptions {
  /** Keep a body of up to this many bytes, for `end` to return. */
  keepBodyUpTo?: number;
}

/** Judges one input that arrives in chunks. Memory is constant unless the body is kept. */
export class Reader {
  constructor(options?: ReaderOptions);
  constructor(hash: Sha256 | undefined, options?: ReaderOptions);
  /**
   * Returns whether more input could change the verdict.
   * @throws {RangeError} once more of the body has arrived than `keepBodyUpTo`
   */
  push(chunk: Data): boolean;
  /** Has a body only if it is kept and intact. */
  end(): { verdict: Verdict; body?: Uint8Array[] };
  /** The verdict and the counts, if the input ends here. */
  report(): Report;
}

// Parts

export type PartProblem = Exclude<Verdict, "intact"> | "not-a-part" | "other-set" | "conflict";

export interface DamagedInput {
  /** The input's position in the list given to `join`, from 0. */
  index: number;
  problem: PartProblem;
}

export interface JoinReport {
  verdict: "intact" | "truncated" | "altered";
  /** How many parts the set has, or null if no intact part arrived. */
  count: number | null;
  /** The length of the whole, or null if no intact part arrived. */
  declaredBytes: number | null;
  /** The bytes in the slices that arrived intact, each counted once. */
  receivedBytes: number;
  /** The numbers of the parts to ask for again. */
  missing: NumberRange[];
  damaged: DamagedInput[];
  /** Whether all parts arrived, and yet do not have the whole's length and digest. */
  mismatch: boolean;
}

/**
 * Cuts a whole into sealed parts of at most `maxBytes` bytes each.
 * @throws {RangeError} if `maxBytes` is under 300
 */
export function split(whole: string, options: { maxBytes: number }): string[];
export function split(whole: Bytes, options: { maxBytes: number }): OwnBytes[];
export function split(whole: Data, options: { maxBytes: number }): string[] | OwnBytes[];

/**
 * The whole, from its parts in any order. It is a string if every input is one.
 * @throws {JoinError} unless the whole is proved
 */
export function join(parts: Iterable<string> & object): string;
export function join(parts: Iterable<Bytes>): OwnBytes;
export function join(parts: Iterable<Data> & object): string | OwnBytes;

// Streams

export type FrameProblem =
  | Exclude<Verdict, "intact">
  | "not-a-frame"
  | "other-stream"
  | "conflict"
  | "after-conflict"
  | "over-limit";

export type Problem = PartProblem | FrameProblem;

export interface StreamOptions {
  /** Refuse frames with any other id. By default the first frame taken fixes it. */
  id?: string;
  /** The most for the body of one frame: 16 MiB, or more. */
  maxFrameBytes?: number;
  /** The most for all frames that wait for an earlier one: 16 MiB, or more. */
  maxHeldBytes?: number;
}

export interface ReceiveOptions extends StreamOptions {
  /** Told what became of each message. */
  onReceipt?: (receipt: Receipt) => void;
}

export interface StreamReport {
  verdict: Verdict;
  id: string | null;
  releasedBytes: number;
  releasedFrames: number;
  /** Frames that are proved, but wait for an earlier one. */
  heldFrames: number;
  /** The number of the last frame, or null if that has not been taken. */
  lastNumber: number | null;
  /** The numbers of the frames to ask for again. */
  missing: NumberRange[];
  /** In a pipe, what was wrong with the envelope that ended the reading, and where that starts. */
  fault: { problem: FrameProblem; offset: number } | null;
}

/** What became of one message. */
export interface Receipt {
  status: "taken" | "repeat" | FrameProblem;
  /** The frame's number, or null if the message is no frame or is past a limit. */
  number: number | null;
  /** The data that this message released, in order. */
  released: Uint8Array[];
}

/** Turns data into frames as it is made. Once a call has failed, it writes nothing more. */
export class StreamWriter {
  get id(): string;
  /** Returns the frames to send: none, one, or several for over 1 MiB. */
  write(chunk: Data): OwnBytes[];
  /** Returns a frame with no data. */
  heartbeat(): OwnBytes;
  /** Returns the last frame. Call it only if the producer finished well: never in `finally`. */
  end(): OwnBytes;
}

/** Reads frames that follow each other in a pipe or a file. */
export class StreamReader {
  /** `onData` is given each frame's data as soon as that is proved. */
  constructor(onData: (data: Uint8Array) => void, options?: StreamOptions);
  /**
   * Returns whether more input could change the verdict.
   * @throws {RangeError} past a limit
   */
  push(chunk: Data): boolean;
  end(): StreamReport;
}

/** Takes frames that arrive as separate messages, in any order. */
export class StreamReceiver {
  constructor(options?: StreamOptions);
  get id(): string | null;
  /** The verdict so far. Unlike `report`, it takes constant time. */
  get verdict(): "intact" | "truncated" | "altered";
  receive(message: Data): Receipt;
  /** Like `receive`, for one message in several chunks. */
  receiveChunks(chunks: Iterable<Data> & object): Receipt;
  report(): StreamReport;
}

/**
 * Data in, one frame a chunk out. An aborted or errored source gives no last frame.
 * Node's `Writable.fromWeb` turns a `destroy()` with no error into a clean end, so always pass one.
 */
export function createSealStream(): TransformStream<Data, OwnBytes> & { readonly id: string };

/** The bytes of a pipe in, proved data out. Then a StreamError, unless the stream is intact. */
export function createOpenStream(options?: StreamOptions): TransformStream<Data, OwnBytes>;

/** One message a chunk in, proved data out. Then a StreamError, unless the stream is intact. */
export function createReceiveStream(options?: ReceiveOptions): TransformStream<Data, OwnBytes> & { report(): StreamReport };

// Errors

/** A verdict other than `intact`. */
export class TailsealError<Details extends { verdict: Verdict } = Report | JoinReport | StreamReport> extends Error {
  constructor(reason: string, report: Details);
  readonly verdict: Verdict;
  readonly report: Details;
  toJSON(): { name: string; message: string } & Details;
}

export class EnvelopeError extends TailsealError<Report> {
  constructor(report: Report);
}

export class JoinError extends TailsealError<JoinReport> {
  /** `names` are what to call the inputs in the message, such as their paths. */
  constructor(report: JoinReport, names?: string[]);
}

export class StreamError extends TailsealError<StreamReport> {
  constructor(report: StreamReport);
}

// Replies

/** What OpenAI's, Anthropic's, Gemini's or LangChain's library returns: an object, its JSON, or a stream of events. */
export type Reply = object | string | Iterable<object | string> | AsyncIterable<object | string>;

/**
 * The envelope of a reply's text, if the model finished.
 * @throws {UnfinishedError} if it did not
 * @throws {TypeError} for what is no reply, and for a reply with several choices
 */
export function sealReply(reply: Reply | PromiseLike<Reply>): Promise<string>;

/** The model did not finish. If its stream threw, `cause` is that error. */
export class UnfinishedError extends Error {
  /** `problem` replaces what the message says of the reason. */
  constructor(reason: string | null, text: string, options?: { problem?: string; cause?: unknown });
  /** The reason that the reply gives for its end, or null if it gives none. */
  readonly reason: string | null;
  /** The text that arrived. */
  readonly text: string;
}
