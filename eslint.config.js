import js from "@eslint/js";

export default [{ ignores: [".venv", "build*"] }, js.configs.recommended];
