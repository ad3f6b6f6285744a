// Paths are from the repository's root, where `npm run lint` runs eslint.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const browser = "internal/console/assets/*.js";

export default [
  { ignores: ["**/dist/", "**/vendor/"] },
  js.configs.recommended,
  ...typescript.configs.strict.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { rules: { eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: [browser], languageOptions: { globals: globals.nodeBuiltin } },
  { files: [browser], languageOptions: { sourceType: "script", globals: globals.browser } },
];
