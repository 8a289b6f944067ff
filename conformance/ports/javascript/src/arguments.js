// Checks of the arguments that are not data. For data, see bytes.js.
import { isData, typeName } from "./bytes.js";

/**
 * Refuses unknown keys, because a misspelt `id` or limit would otherwise be ignored in silence.
 * @param {unknown} options
 * @param {string[]} known
 */
export function checkOptions(options, known) {
  if (typeName(options) !== "Object") {
    throw new TypeError(`the options must be an object such as { ${known[0]} }, not ${typeName(options)}`);
  }
  const unknown = Object.keys(/** @type {object} */ (options)).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new TypeError(`there is no option ${unknown}, only ${known.join(", ")}`);
}

/**
 * @param {unknown} limit a count of bytes, or Infinity
 * @param {string} name
 * @param {number} least
 */
export function checkLimit(limit, name, least) {
  if (typeof limit !== "number" || Number.isNaN(limit)) {
    throw new TypeError(`${name} must be a number of bytes, not ${Number.isNaN(limit) ? "NaN" : typeName(limit)}`);
  }
  if (limit < least) throw new RangeError(`${name} must be at least ${least}, not ${limit}`);
}

/**
 * @param {any} list
 * @param {string} name
 */
export function checkList(list, name) {
  if (isData(list) || typeof list?.[Symbol.iterator] !== "function") {
    throw new TypeError(`${name} must be an array or another iterable of strings or bytes, not ${typeName(list)}`);
  }
}

/**
 * @param {unknown} callback
 * @param {string} name
 */
export function checkFunction(callback, name) {
  if (typeof callback !== "function") throw new TypeError(`${name} must be a function, not ${typeName(callback)}`);
}
