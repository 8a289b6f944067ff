import js from "@eslint/js";

const declare = (names) => Object.fromEntries(names.split(" ").map((name) => [name, "readonly"]));

export default [
  js.configs.recommended,
  {
    // Only what Node and browsers share is declared, so that the library stays fit for both.
    languageOptions: {
      globals: declare(
        "AbortController Blob ReadableStream TextDecoder TextEncoder TransformStream WritableStream " +
          "clearTimeout crypto setTimeout structuredClone",
      ),
    },
    rules: { eqeqeq: "error", "prefer-const": "error" },
  },
  {
    files: ["src/**/*.js", "page/src/**/*.js"],
    ignores: ["src/cli.js", "src/cli/**"],
    rules: { "no-restricted-imports": ["error", { patterns: [{ regex: "^[^.]|/cli[/.]", message: "A browser cannot load this." }] }] },
  },
  {
    // The page's tests hand functions to the browser.
    files: ["page/src/**/*.js", "page/test/**/*.js"],
    languageOptions: { globals: declare("ClipboardEvent DataTransfer DragEvent File MutationObserver URL Worker document navigator self window") },
  },
  {
    files: ["page/src/**/*.js"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Users' text must stay text." })),
      ],
    },
  },
];
