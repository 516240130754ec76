// Tokenises shape files with the engine that VS Code uses.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";

import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const repository = new URL("../../", import.meta.url);

/** @param {string} path from the repository's root */
const read = (path) => readFileSync(new URL(path, repository), "utf8");

const { contributes } = JSON.parse(read("editors/package.json"));
const grammar = await load(contributes.grammars[0]);

/** @param {{ scopeName: string, path: string }} entry */
async function load({ scopeName, path }) {
  const wasm = createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm");
  await oniguruma.loadWASM(readFileSync(wasm));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(read(`editors/${path}`), path),
  });
  const loaded = await registry.loadGrammar(scopeName);
  assert.ok(loaded);
  return loaded;
}

/**
 * Each token with its innermost scope, and whether a string or a comment is open at the end.
 * @param {string} text
 */
function tokenise(text) {
  let state = textmate.INITIAL;
  const tokens = text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map(({ startIndex, endIndex, scopes }) => ({
      text: line.slice(startIndex, endIndex),
      scope: scopes[scopes.length - 1].replace(/\.shape$/, ""),
    }));
  });
  return { tokens, isOpen: state.depth > 1 };
}

/**
 * The scope of the part of `sample` that stands between « and ».
 * @param {string} sample
 */
function scopeOfMarked(sample) {
  const [before, marked, after] = sample.split(/[«»]/);
  const scopes = tokenise(before + marked + after).tokens.flatMap(({ text, scope }) =>
    Array(text.length).fill(scope),
  );
  const start = before.replaceAll("\n", "").length;
  return [...new Set(scopes.slice(start, start + marked.length))].join(" and ");
}

/**
 * The words in a constant of the shape crate.
 * @param {string} file
 * @param {string} name
 */
function wordsOf(file, name) {
  const list = read(`crates/shape/src/${file}`).match(new RegExp(`const ${name}:[^=]*=([^;]*);`));
  const words = list?.[1].match(/(?<=")\w+(?=")/g);
  assert.ok(words, `${file} has no list ${name}`);
  return words;
}

const SAMPLES = {
  "comment.line.double-slash": ['own n; «// own "it»'],
  "comment.block": ["/* one\n«own» */"],
  "string.quoted.double": ['source «"a//b.c"»;'],
  "string.quoted.single": [`check c == «'"'»;`],
  "constant.character.escape": ['f("a«\\"»")', "'«\\x1f»'"],
  "invalid.illegal.escape": ['"«\\q»"'],
  "constant.numeric": ["«0x1f»", "«0b101»", "«1_000ul»", "«0»..n", "0..=«7»"],
  "constant.language": ["-«inf»", "«NULL»", "if «alloc_failed» {"],
  "keyword.control": ["[x «for» x in c]", "call f() throws E «if» e;"],
  "keyword.operator.range": ["lo«..=»hi"],
  "keyword.operator.word": ["p «is» Leaf", "0..n «as» int"],
  "keyword.other": ["call «new» Tree();", "call f() «throws» E;", "pattern p «from» *t = next*;"],
  "keyword.other.statement": ["    «size» h.count;", "pred p(t: *t) = ok «size» t.n;"],
  "storage.modifier": ["«shared» pred dag(n: *node) {"],
  "storage.type": ["«op» f() {", "«view» n.red: int = bits & 1;", "x: *«struct» node"],
  "support.type": ["-> «seq»<int>", "-> set<«int»>", "x: *«unsigned» long"],
  "entity.name.type": ["n: *«node»", "seq<*«node»>", "p as *«Object»", "throws «a.b.E» if e"],
  "entity.name.function": ["op «size»(s: *s) {", "«list»[job, link.next](p)", "call t.«size»();"],
  "entity.name.label": ["check «sorted»: a < b;", "check «size»: n == 1;"],
  "variable.other.member": ["n.«own»", "n->«size»", "n.«values»[0]"],
  // Words that are keywords only in their place, and names that merely contain one.
  "source": [
    "values n.key in 0..2 * «size»;",
    "check «size» in 0..3;",
    "let «values» = 1;",
    "let «source» = 1;",
    "return {«view» for view in c};",
    "let «owner» = 1;",
    "let «in$x2» = 1;",
    "let «len» = 1;",
    "a * «b»",
    'source "open\n«name»',
  ],
};

for (const [scope, samples] of Object.entries(SAMPLES)) {
  test(scope, () => {
    for (const sample of samples) assert.equal(scopeOfMarked(sample), scope, sample);
  });
}

test("every reserved word is highlighted", () => {
  for (const word of wordsOf("syntax/parser.rs", "RESERVED")) {
    assert.match(scopeOfMarked(`«${word}»`), /^(keyword|storage|constant)\./, word);
  }
});

test("every setting is highlighted", () => {
  for (const word of wordsOf("syntax/decls.rs", "SETTINGS")) {
    assert.equal(scopeOfMarked(`«${word}» "x";`), "keyword.other.directive", word);
  }
});

test("every built-in function is highlighted", () => {
  for (const word of wordsOf("check/apply.rs", "BUILTINS")) {
    assert.equal(scopeOfMarked(`«${word}»(x)`), "support.function", word);
  }
});

test("an open comment is noticed", () => assert.ok(tokenise("/* own n;\n").isOpen));

test("the examples leave no string or comment open, and have nothing invalid", () => {
  const names = readdirSync(new URL("examples", repository), { recursive: true, encoding: "utf8" });
  const shapes = names.filter((name) => name.endsWith(".shape"));
  assert.ok(shapes.length > 20);
  for (const name of shapes) {
    const { tokens, isOpen } = tokenise(read(`examples/${name}`));
    assert.ok(!isOpen, name);
    assert.deepEqual(tokens.filter(({ scope }) => scope.startsWith("invalid")), [], name);
    // A string also ends with its line, so count the quotes that open and close one.
    const strings = tokens.filter(({ scope }) => scope === "string.quoted.double");
    assert.equal(strings.filter(({ text }) => text === '"').length % 2, 0, name);
  }
});

test("the extension's language has its grammar and its configuration", () => {
  const [language] = contributes.languages;
  assert.equal(contributes.grammars[0].language, language.id);
  assert.equal(JSON.parse(read(`editors/${language.configuration}`)).comments.lineComment, "//");
});
