// The colours of frames: by module, or in a diff by change. Orange and blue stay apart under every
// common kind of colour blindness.
import { changeAt } from "./data.js";
import { element, isDark } from "./dom.js";
import { fractionOf, largestFirst, magnitude } from "./numbers.js";
import { EMPTY_STACK } from "./stacks.js";

/**
 * @typedef {import("./data.js").Series} Series
 * @typedef {import("./stacks.js").CallTree} CallTree
 * @typedef {{hue: number, saturation: number}} Tint
 */

const GREY = { hue: 220, saturation: 10 };
const GREW = { hue: 26, saturation: 95 };
const SHRANK = { hue: 208, saturation: 80 };
const MODULE_TINTS = [
    { hue: 28, saturation: 92 },
    { hue: 205, saturation: 72 },
    { hue: 158, saturation: 46 },
    { hue: 272, saturation: 56 },
    { hue: 50, saturation: 78 },
];

/**
 * @param {Tint} tint
 * @param {number} strength From 0, which is near the background, to 1. Text is legible on all.
 */
function shade({ hue, saturation }, strength) {
    return isDark()
        ? `hsl(${hue} ${0.78 * saturation}% ${19 + 19 * strength}%)`
        : `hsl(${hue} ${saturation}% ${92 - 29 * strength}%)`;
}

export function fadedColour() {
    return shade(GREY, 0);
}

/**
 * The modules with the most instructions get a tint each.
 * @param {string[]} modules By function.
 * @param {BigUint64Array} instructions By function.
 * @returns {Map<string, Tint>}
 */
export function tintModules(modules, instructions) {
    const sums = new Map();

    modules.forEach((module, i) => sums.set(module, (sums.get(module) || 0n) + instructions[i]));

    const ranked = [...sums].sort((one, other) => largestFirst(one[1], other[1]));
    return new Map(MODULE_TINTS.slice(0, ranked.length).map((tint, i) => [ranked[i][0], tint]));
}

/**
 * A function has one shade everywhere, and its neighbours mostly have others.
 * @param {CallTree} tree
 * @param {Map<string, Tint>} tints
 * @param {number} stack
 */
export function moduleColour(tree, tints, stack) {
    if (stack === EMPTY_STACK) return shade(GREY, 0.35);

    const frame = tree.frames[stack];
    return shade(tints.get(tree.modules[frame]) || GREY, 0.45 + 0.45 * ((frame * 0.618) % 1));
}

/**
 * The stronger, the more the frame changed for its size.
 * @param {Series} inclusive
 * @param {number} stack
 */
export function changeColour(inclusive, stack) {
    const change = changeAt(inclusive, stack);
    const now = inclusive.now[stack];

    if (!change) return shade(GREY, 0.25);

    const fraction = fractionOf(magnitude(change), change > 0n ? now : now - change);
    return shade(change > 0n ? GREW : SHRANK, 0.2 + 0.8 * Math.sqrt(fraction));
}

/**
 * @param {string} label
 * @param {string} colour
 */
function legendItem(label, colour, className = "") {
    const swatch = element("span", `swatch ${className}`);

    swatch.style.backgroundColor = colour;
    return element("span", "legend-item", swatch, label);
}

/**
 * @param {CallTree} tree
 * @param {Map<string, Tint>} tints
 */
export function moduleLegend(tree, tints) {
    const items = [...tints].map(([module, tint]) => legendItem(module, shade(tint, 0.7)));
    const hasOthers = tree.modules.some((module) => !tints.has(module));

    return hasOthers ? [...items, legendItem("other modules", shade(GREY, 0.7))] : items;
}

export function changeLegend() {
    return [
        legendItem("▲ grew", shade(GREW, 0.8)),
        legendItem("▼ shrank", shade(SHRANK, 0.8), "hatched"),
        legendItem("same", shade(GREY, 0.25)),
    ];
}
