// A user's program. It is compiled against the installed package, and then run.
import {
  JoinError,
  Reader,
  StreamError,
  StreamReader,
  StreamReceiver,
  StreamWriter,
  createOpenStream,
  createSealStream,
  join,
  open,
  openFrom,
  pieceOf,
  seal,
  sealFrom,
  split,
  verify,
  verifyFrom,
} from "tailseal-js";
import type { NumberRange, Receipt, Report, Verdict } from "tailseal-js";

function expect<Value>(actual: Value, wanted: Value): void {
  if (JSON.stringify(actual) !== JSON.stringify(wanted)) throw new Error(`${String(actual)} is not ${String(wanted)}`);
}

const sealed: string = seal("héllo");
const report: Report = verify(sealed);
expect<Verdict>(report.verdict, "intact");
expect(open(sealed).toUpperCase(), "HÉLLO");

const bytes = new TextEncoder().encode("héllo");
expect(await new Blob([open(seal(bytes))]).text(), "héllo");
expect(seal(["hé", bytes]).length, 4);
expect((await verifyFrom(new Blob([sealed]).stream())).receivedBytes, 6);
expect((await openFrom(new Blob([await sealFrom(new Blob([bytes]))]), { maxBodyBytes: 6 })).length, 6);

const reader = new Reader({ keepBodyUpTo: 6 });
reader.push(sealed);
expect(reader.end().body?.[0].length, 6);

const parts: string[] = split("a".repeat(300), { maxBytes: 400 });
expect(join(parts).startsWith("aaa"), true);
expect(join(split(bytes, { maxBytes: 400 })).byteLength, 6);
const piece = pieceOf(open(parts[0]));
expect(piece?.kind === "part" && piece.count, 2);
let missing: NumberRange[] = [];
try {
  join(parts.slice(1));
} catch (error) {
  if (error instanceof JoinError) missing = error.report.missing;
}
expect(missing, [[1, 1]]);

const writer = new StreamWriter();
const frames = [...writer.write("one"), writer.end()];
const receipt: Receipt = new StreamReceiver({ id: writer.id }).receive(frames[1]);
expect(receipt.status, "taken");
const pipe = new StreamReader((data) => expect(data.byteLength, 3));
pipe.push(frames[0]);
expect(new StreamError(pipe.end()).report.missing, [[2, null]]);

const opened = new Blob([bytes]).stream().pipeThrough(createSealStream()).pipeThrough(createOpenStream());
expect(await new Response(opened).text(), "héllo");

export function mistakes(): void {
  // @ts-expect-error: a number is not data
  seal(5);
  // @ts-expect-error: nor is an array of numbers
  seal([1, 2]);
  // @ts-expect-error: the elements are not bytes
  seal(new Uint16Array(2));
  // @ts-expect-error: bytes give bytes
  open(bytes).toUpperCase();
  // @ts-expect-error: one part is not a list
  join(sealed);
  // @ts-expect-error: the cap is required
  split(sealed);
  // @ts-expect-error: there is no such verdict
  expect(report.verdict === "ok", true);
}

console.log("all held");
