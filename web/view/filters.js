// The search box and the menus that narrow the kernel table.
import { html } from "./dom.js";
import { capitalised, counted, grouped } from "./text.js";

/** @typedef {[label: string, test: (row: Row) => boolean]} Choice */

/**
 * Whether `word` is in the text of an item. Many rows share each item, so it is searched once.
 * @template T
 * @param {string} word
 * @param {(item: T) => string} textOf
 */
function searcher(word, textOf) {
  /** @type {Map<T, boolean>} */
  const known = new Map();
  return (/** @type {T} */ item) => {
    let found = known.get(item);
    if (found === undefined) {
      found = textOf(item).toLowerCase().includes(word);
      known.set(item, found);
    }
    return found;
  };
}

/** @param {string} word */
function wordTest(word) {
  const inName = searcher(word, (/** @type {KernelName} */ n) => `${n.demangled} ${n.stored}`);
  const inView = searcher(word, (/** @type {View} */ v) => `${v.arch} ${v.gpu} ${v.limit}`);
  return (/** @type {Row} */ row) => inName(row.name) || inView(row.view);
}

/**
 * One choice for each value that the rows have.
 * @param {Row[]} rows
 * @param {(row: Row) => string} valueOf
 * @returns {Choice[]}
 */
function choicesOf(rows, valueOf) {
  const values = [...new Set(rows.map(valueOf))].filter(Boolean);
  values.sort(new Intl.Collator("en", { numeric: true }).compare);
  return values.length < 2 ? [] : values.map((value) => [value, (row) => valueOf(row) === value]);
}

/**
 * @param {Row[]} rows
 * @returns {Choice[]}
 */
function troubleChoices(rows) {
  /** @type {Choice[]} */
  const choices = [
    ["Cannot launch", ({ view }) => view.launchable === false],
    [
      "With stack or spills",
      ({ view }) => !!(view.stack_bytes || view.dynamic_stack || view.spills),
    ],
    ["Occupancy unknown", ({ view }) => view.launchable === null],
  ];
  return [
    ...choicesOf(rows, ({ change }) => capitalised(change?.effect ?? "")),
    ...choices.filter(([, test]) => rows.some(test)),
  ];
}

/**
 * @param {string} label
 * @param {string} everything
 * @param {Choice[]} choices
 */
function filterMenu(label, everything, choices) {
  const element = html(
    "select",
    { "aria-label": label, hidden: choices.length === 0 },
    html("option", {}, everything),
  );
  choices.forEach(([text]) => element.append(html("option", {}, text)));
  return {
    element,
    tests: () => (element.selectedIndex > 0 ? [choices[element.selectedIndex - 1][1]] : []),
  };
}

/**
 * Calls `show` with the rows that pass, now and at every change.
 * @param {Row[]} rows
 * @param {(rows: Row[]) => void} show
 */
export function filterBar(rows, show) {
  const search = html("input", {
    type: "search",
    placeholder: "Search names, architectures and limiters",
    "aria-label": "Search kernels",
    spellcheck: "false",
  });
  const menus = [
    filterMenu(
      "Target",
      "All targets",
      choicesOf(rows, ({ view }) => view.gpu),
    ),
    filterMenu(
      "File",
      "All files",
      choicesOf(rows, ({ file }) => file),
    ),
    filterMenu("Kind", "All kernels", troubleChoices(rows)),
  ];
  const count = html("output", { class: "small count" });
  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const tests = [...menus.flatMap((menu) => menu.tests()), ...words.map(wordTest)];
    const passed = rows.filter((row) => tests.every((test) => test(row)));
    count.value =
      (tests.length > 0 ? `${grouped(passed.length)} of ` : "") + counted(rows.length, "row");
    show(passed);
  };
  const bar = html(
    "div",
    { class: "filters", role: "search" },
    search,
    ...menus.map(({ element }) => element),
    count,
  );
  bar.addEventListener("input", apply);
  apply();
  return bar;
}
