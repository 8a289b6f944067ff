// A Node program, compiled with Node's types and without the browser's.
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { Reader, createOpenStream, createSealStream, openFrom, seal } from "tailseal-js";

const reader = new Reader(createHash("sha256"), { keepBodyUpTo: 1024 });
const chunks = seal([Buffer.from("all ")], createHash("sha256"));
for (const chunk of chunks) reader.push(chunk);
if (reader.end().verdict !== "intact") throw new Error("not intact");

process.stdout.write(await openFrom(Readable.from(chunks)));
const opened = Readable.toWeb(Readable.from(["held\n"])).pipeThrough(createSealStream()).pipeThrough(createOpenStream());
for await (const data of opened) process.stdout.write(data);
