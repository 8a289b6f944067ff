import type { Report, Verdict } from "../../types/index.js";

// What the page and its worker send each other.

export interface TextInput {
  text: string;
  /** Whether the text box is known to have turned a CR of this text into LF, or dropped it. */
  lostCr: boolean;
}

/** Either some files, or a text in the portions in which it was pasted. */
export type Given = { files: File[] } | { texts: TextInput[] };

export interface Job {
  mode: "verify" | "seal";
  given: Given;
  waiting: Waiting;
}

/** The pieces of each message that is not whole yet, by the message's key. `data` holds theirs end to end. */
export type Waiting = Map<string, { pieces: { header: string; size: number }[]; data: Blob }>;

export interface Answer {
  results: Result[];
  waiting: Waiting;
}

export type Fact = [label: string, value: string];

export interface Output {
  label: string;
  blob: Blob;
  fileName: string;
}

/** All that the page shows about one message. */
export interface Result {
  state: Verdict | "restored" | "surrounded" | "quoted" | "other-text" | "sealed" | "failure";
  /** The input that it is about. */
  source: string;
  headline: string;
  summary: string;
  /** What the reader should do. */
  next: string;
  /** How much of the body arrived, from 0 to 1. */
  share?: number;
  facts?: Fact[];
  notes?: string[];
  output?: Output;
  /** The message as it was sealed, if it had to be restored. */
  restoredCopy?: Output;
}

// What the worker finds in an input.

export type Chunks = (Uint8Array<ArrayBuffer> | Blob)[];

/** An envelope that its digest proves. */
export interface Proved {
  /** The start of the body, as a byte string. It has room for a piece's header. */
  head: string;
  body: Chunks;
  size: number;
  digest: string;
  /** What had happened to it, and was undone. */
  undone: string[];
  /** Whether it could be part of a damaged message. */
  isQuoted: boolean;
}

/** What is left of an envelope that could not be proved. */
export interface Damaged {
  report: Report;
  /** Absent if the input was too large to search, or shows no one message. */
  remains?: Remains;
}

export interface Remains {
  hasBegin: boolean;
  hasEnd: boolean;
  declared: number | null;
  /** The size of what stands in the body's place. */
  received: number;
  head: string;
}

export interface Contents {
  /** The verdict on the input as one envelope. */
  report: Report;
  proved: Proved[];
  damaged: Damaged[];
  /** The text outside every envelope, as byte strings. */
  otherText: string[];
  notes: string[];
}

export interface Input {
  name: string;
  isFile: boolean;
  blob: Blob;
  pasted?: TextInput;
}
