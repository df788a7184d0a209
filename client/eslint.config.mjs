import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig({ ignores: ["dist"] }, js.configs.recommended, {
  files: ["**/*.ts"],
  extends: [typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "no-restricted-syntax": [
      "error",
      {
        selector: "CallExpression[callee.property.name=/^show(Information|Warning|Error)Message$/]",
        message: "Use notify or confirm from messages.ts, which keep quoted code as plain text.",
      },
    ],
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    "no-restricted-properties": [
      "error",
      { property: "innerHTML", message: "Code and a model's words must stay text." },
    ],
  },
});
