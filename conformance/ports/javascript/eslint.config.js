import js from "@eslint/js";

export default [
  js.configs.recommended,
  // Node's globals are left undeclared, so that the library stays fit for a browser.
  { languageOptions: { globals: { TextEncoder: "readonly" } } },
  {
    files: ["src/*.js"],
    ignores: ["src/cli.js", "src/stdio.js"],
    rules: { "no-restricted-imports": ["error", { patterns: ["node:*"] }] },
  },
];
