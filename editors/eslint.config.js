import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc knows the globals.
  { rules: { "no-undef": "off", "eqeqeq": "error", "prefer-const": "error" } },
];
