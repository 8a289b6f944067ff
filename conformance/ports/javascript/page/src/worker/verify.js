// The mode "Verify and open": gives each message in the inputs one result.
import { afterBody, beforeBody } from "../../../src/format.js";
import { describeFailure } from "../failure.js";
import { MAX_HELD_BYTES, MAX_MESSAGES, count, inMiB, refuseAbove } from "../limits.js";
import { blobOf, startStep } from "./blobs.js";
import { fromByteString } from "./byte-strings.js";
import { inputsOfPastes } from "./pastes.js";
import { dataOf, earlierPieces, headerOf, isPieceOfOtherVersion, judgePieces, pack, pieceOf, piecesThatCount } from "./pieces.js";
import { readInput } from "./read-input.js";
import { OTHER_TEXT, UNSUPPORTED, describeDamage, describeLack, describeProved } from "./words.js";

/** @import { Answer, Contents, Damaged, Given, Input, Proved, Result, Waiting } from "../types.js" */
/** @import { Piece } from "./pieces.js" */

/**
 * @typedef {object} Group the pieces of one message, and what came with them
 * @property {Piece[]} pieces
 * @property {Set<Input>} inputs
 * @property {Set<string>} undone
 * @property {{damage: Damaged, input: Input, notes: string[]}[]} suspects damage that may have been one of its pieces
 * @property {boolean} hasCompany whether one of its inputs holds anything else
 */

/**
 * @param {Given} given
 * @param {Waiting} waiting
 * @returns {Promise<Answer>}
 */
export async function verify(given, waiting) {
  const inputs = "files" in given ? given.files.map((blob) => ({ name: blob.name, isFile: true, blob })) : inputsOfPastes(given.texts);
  refuseAbove(inputs.length, MAX_MESSAGES, "file");
  const size = inputs.reduce((sum, { blob }) => sum + blob.size, 0);
  const canOpen = size <= MAX_HELD_BYTES;
  startStep("Verifying", size);

  /** @type {Map<Input, Result[]>} */
  const results = new Map();
  /** @type {Map<string, Group>} */
  const groups = new Map();
  let messages = 0;
  for (const input of inputs) {
    try {
      const contents = await readInput(input, canOpen);
      results.set(input, await resultsOf(input, contents, groups, canOpen));
    } catch (error) {
      results.set(input, [describeFailure(input.name, error)]);
    }
    messages += results.get(input)?.filter(({ state }) => state !== "other-text").length ?? 0;
    refuseAbove(messages + groups.size, MAX_MESSAGES, "message");
  }

  const stillWaiting = new Map(waiting);
  for (const [key, group] of [...groups].reverse()) {
    const pieces = piecesThatCount(group.pieces);
    const earlier = earlierPieces(waiting, pieces);
    const whole = await judgePieces([...earlier, ...pieces]);
    if (whole.verdict === "truncated" && canOpen) stillWaiting.set(key, await pack(whole.taken));
    else stillWaiting.delete(key);
    // A whole message needs no piece, so damage that does not name it may be another message.
    const strangers = group.suspects.filter(({ damage }) => whole.verdict === "intact" && !claimedHeader(damage));
    const suspects = group.suspects.filter((one) => !strangers.includes(one));
    const result = await resultOfGroup({ ...group, suspects, hasCompany: group.hasCompany || strangers.length > 0 }, whole, canOpen);
    if (earlier.length > 0) result.source += `, with ${count(earlier.length, earlier[0].header.kind)} that you gave earlier`;
    const list = results.get([...group.inputs]["files" in given ? 0 : group.inputs.size - 1]);
    // A possible quotation goes under the damaged message that may hold it.
    if (pieces.every(({ isQuoted }) => isQuoted)) list?.push(result);
    else list?.unshift(result);
    for (const { damage, input, notes } of strangers.reverse()) results.get(input)?.unshift({ ...describeDamage(damage, input), notes });
  }
  // The newest paste is the one that the user is asking about.
  const lists = [...results.values()];
  return { results: ("files" in given ? lists : lists.reverse()).flat(), waiting: stillWaiting };
}

/**
 * Describes an input's plain messages, and adds its pieces to their groups.
 * @param {Input} input
 * @param {Contents} contents
 * @param {Map<string, Group>} groups
 * @param {boolean} canOpen
 * @returns {Promise<Result[]>}
 */
async function resultsOf(input, { proved, damaged, otherText, notes }, groups, canOpen) {
  const headers = proved.map(({ head }) => headerOf(head));
  const plain = proved.filter((_, index) => !headers[index]);
  refuseAbove(plain.length + damaged.length, MAX_MESSAGES, "message");
  /** @type {Set<Group>} */
  const own = new Set();
  for (const [index, header] of headers.entries()) {
    if (!header) continue;
    /** @type {Group} */
    const group = groups.get(header.key) ?? { pieces: [], inputs: new Set(), undone: new Set(), suspects: [], hasCompany: false };
    groups.set(header.key, group);
    own.add(group);
    group.pieces.push(pieceOf(proved[index], header));
    group.inputs.add(input);
    for (const cause of proved[index].undone) group.undone.add(cause);
  }

  const [firstGroup] = own;
  const isOneMessage = own.size === 1 && !proved.every(({ isQuoted }) => isQuoted);
  const belongs = (/** @type {Damaged} */ one) => isOneMessage && couldBePieceOf(firstGroup, one);
  firstGroup?.suspects.push(...damaged.filter(belongs).map((damage) => ({ damage, input, notes })));
  const apart = damaged.filter((one) => !belongs(one));
  const hasCompany = otherText.length > 0 || plain.length + own.size + apart.length > 1;
  for (const group of own) group.hasCompany ||= hasCompany;

  /** @type {Result[]} */
  const results = apart.map((one) => ({ ...describeDamage(one, input), notes }));
  for (const envelope of plain) results.push(await resultOfEnvelope(envelope, input, hasCompany, canOpen));
  if (otherText.length === 0) return results;
  const blob = new Blob([fromByteString(otherText.map((text) => text.replace(/^\r?\n/, "")).join("\n"))]);
  return [...results, { ...OTHER_TEXT, source: input.name, output: { label: "The other text", blob, fileName: "other-text.txt" } }];
}

/**
 * @param {Group} group
 * @param {Damaged} damaged
 */
function couldBePieceOf({ pieces }, damaged) {
  const claimed = claimedHeader(damaged);
  return claimed ? claimed.key === pieces[0].header.key : "TAILSEAL-".startsWith(damaged.remains?.head.slice(0, 9) ?? "");
}

/** @param {Damaged} damaged */
const claimedHeader = ({ remains }) => remains && headerOf(remains.head);

/**
 * @param {Proved} envelope
 * @param {Input} input
 * @param {boolean} hasCompany
 * @param {boolean} canOpen
 * @returns {Promise<Result>}
 */
async function resultOfEnvelope({ head, body, size, digest, undone, isQuoted }, input, hasCompany, canOpen) {
  if (isPieceOfOtherVersion(head)) return { ...UNSUPPORTED, source: input.name };
  /** @type {Result} */
  const result = { ...describeProved({ undone, isQuoted, hasCompany, isFile: input.isFile }), source: input.name, facts: [["Body", count(size, "byte")]] };
  if (!canOpen) return notOpened(result);
  const blob = await blobOf(body);
  result.output = { label: "The body", blob, fileName: bodyName(input) };
  if (result.state === "restored" || result.state === "surrounded") {
    const copy = new Blob([beforeBody(size), blob, afterBody(size, digest)]);
    result.restoredCopy = { label: "Download the message as it was sealed", blob: copy, fileName: `restored-${input.isFile ? input.name : "message.txt.sealed"}` };
  }
  return result;
}

/**
 * @param {Group} group
 * @param {import("./pieces.js").Whole} whole
 * @param {boolean} canOpen
 * @returns {Promise<Result>}
 */
async function resultOfGroup({ inputs, undone, suspects, hasCompany }, whole, canOpen) {
  const damaged = suspects.map(({ damage }) => damage);
  const [{ name, isFile }] = inputs;
  const source = inputs.size > 1 ? `${name} and ${inputs.size - 1} more` : name;
  if (whole.verdict !== "intact") return { ...describeLack(whole, damaged), source };

  const { taken } = whole;
  const { kind } = taken[0].header;
  // One part that is no quotation names the whole's digest, and so vouches for the others. A frame does not.
  const isQuoted = kind === "part" ? taken.every(({ isQuoted }) => isQuoted) : taken.some(({ isQuoted }) => isQuoted);
  const causes = damaged.length > 0 ? [...undone, `It came with ${count(damaged.length, `damaged ${kind}`)}, which it does not need.`] : [...undone];
  const size = taken.reduce((sum, piece) => sum + piece.size, 0);
  /** @type {Result} */
  const result = { ...describeProved({ undone: causes, isQuoted, hasCompany, isFile }), source, facts: [["Body", `${count(size, "byte")} in ${count(taken.length, kind)}`]] };
  if (!canOpen) return notOpened(result);
  const fileName = inputs.size === 1 ? bodyName({ name, isFile }) : "message.txt";
  return { ...result, output: { label: "The body", blob: await dataOf(taken), fileName } };
}

/** @param {Result} result */
const notOpened = (result) => ({
  ...result,
  next: `A browser tab can hold only so much, so this page opens up to ${inMiB(MAX_HELD_BYTES)} at a time. Give it fewer files, or open a larger message with the command tailseal open.`,
});

/** @param {{name: string, isFile: boolean}} input */
function bodyName({ name, isFile }) {
  if (!isFile) return "message.txt";
  return /^(.+)\.(sealed|tailseal)$/.exec(name)?.[1] ?? `opened-${name}`;
}
