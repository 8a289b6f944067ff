import type { Verdict } from "../../types/index.js";

export interface TextInput {
  text: string;
  /** Whether the text box is known to have turned a CR of this text into LF, or dropped it. */
  lostCr: boolean;
  /** Whether the page has put the line ends back, at the user's request. */
  isRestored?: boolean;
}

export type Input = File | TextInput;

export interface Output {
  label: string;
  blob: Blob;
  fileName: string;
}

export type Fact = [label: string, value: string];

/** All that the page shows about one input. */
export interface Result {
  state: Verdict | "piece" | "uncertain" | "restored" | "sealed" | "failure" | "busy" | "idle";
  headline?: string;
  summary?: string;
  /** How much of the body arrived, from 0 to 1. */
  share?: number;
  facts?: Fact[];
  notes?: string[];
  output?: Output;
  /** The text with other line ends, if that is intact. */
  restored?: string;
}
