import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the globals of each environment.
      "no-undef": "off",
      "eqeqeq": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      // Text from a heap must stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" }, { property: "insertAdjacentHTML" }],
    },
  },
];
