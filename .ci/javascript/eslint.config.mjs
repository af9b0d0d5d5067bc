import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["**/runtime/js/worker.js"], languageOptions: { globals: globals.worker } },
  { files: ["**/report/page/**", "**/browser/page/**"], languageOptions: { sourceType: "script" } },
];
