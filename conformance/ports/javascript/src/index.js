export { Reader } from "./reader.js";
export { seal } from "./writer.js";
