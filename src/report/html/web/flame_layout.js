// Where the frames of a flame graph lie. Only those that are wide enough to see are visited.
import { largestFirst } from "./numbers.js";
import { EMPTY_STACK } from "./stacks.js";

/**
 * @typedef {import("./stacks.js").CallTree} CallTree
 * @typedef {{stack: number, left: number, width: number}} Box In pixels.
 *
 * @typedef {object} Layout
 * @property {Box[][]} rows From the top, each from the left.
 * @property {Box[][]} remainders For each row, the runs of frames that are too narrow to draw.
 *     Without them, their costs would look like the caller's own.
 * @property {Box[][]} slivers For each row, those narrow frames that lead to a match.
 * @property {number} zoomRow The rows above it are callers of the frame that is zoomed in on.
 * @property {number} hiddenCallers How many more there are, right under the first row.
 * @property {boolean} isCut Whether there are frames below the last row.
 */

export const ROW_HEIGHT = 21;
export const MOST_ROWS = 1000;
const MOST_CALLERS = 6;
const LEAST_WIDTH = 1;

/**
 * The children that have any weight, heaviest first.
 * @param {CallTree} tree
 * @param {BigUint64Array} weights
 * @param {number} stack
 */
export function childrenOf(tree, weights, stack) {
    const children = [];

    for (let child = tree.firstChildren[stack]; child; child = tree.nextSiblings[child]) {
        if (weights[child]) children.push(child);
    }
    return children.sort((one, other) => largestFirst(weights[one], weights[other]));
}

/**
 * A stack and its ancestors, from the empty stack on.
 * @param {CallTree} tree
 * @param {number} stack
 */
export function pathTo(tree, stack) {
    const path = [stack];

    for (let at = stack; at !== EMPTY_STACK; at = tree.parents[at]) path.push(tree.parents[at]);
    return path.reverse();
}

/**
 * @param {CallTree} tree
 * @param {BigUint64Array} weights
 * @param {Box} parent
 * @param {number} scale Pixels for a weight of 1.
 */
function childBoxes(tree, weights, parent, scale) {
    let { left } = parent;

    return childrenOf(tree, weights, parent.stack).map((stack) => {
        const box = { stack, left, width: Number(weights[stack]) * scale };

        left += box.width;
        return box;
    });
}

/**
 * One box over all the narrow ones of some siblings, unless that is too narrow itself.
 * @param {Box[]} siblings
 */
function remainderOf(siblings) {
    const narrow = siblings.filter((box) => box.width < LEAST_WIDTH);
    const width = narrow.reduce((sum, box) => sum + box.width, 0);

    return width >= 2 * LEAST_WIDTH ? [{ ...narrow[0], width }] : [];
}

/**
 * @param {CallTree} tree
 * @param {BigUint64Array} weights By stack, with the descendants.
 * @param {number} zoom The stack that takes the whole width.
 * @param {number} width
 * @param {Uint8Array | null} leadsToMatch
 * @returns {Layout}
 */
export function layOut(tree, weights, zoom, width, leadsToMatch) {
    const path = pathTo(tree, zoom);
    const hiddenCallers = path.splice(1, path.length - 2 - MOST_CALLERS).length;
    const rows = path.map((stack) => [{ stack, left: 0, width }]);
    const slivers = path.map(() => /** @type {Box[]} */ ([]));
    const remainders = slivers.slice();
    const scale = width / Number(weights[zoom]);

    for (;;) {
        const families = rows[rows.length - 1].map((box) => childBoxes(tree, weights, box, scale));
        const isLast = families.every((family) => !family.length);

        if (isLast || rows.length === MOST_ROWS) {
            const zoomRow = path.length - 1;

            return { rows, remainders, slivers, zoomRow, hiddenCallers, isCut: !isLast };
        }
        rows.push(families.flat().filter((box) => box.width >= LEAST_WIDTH));
        remainders.push(families.flatMap(remainderOf));
        slivers.push(families.flat().filter(
            (box) => box.width < LEAST_WIDTH && leadsToMatch && leadsToMatch[box.stack]));
    }
}

/**
 * The stack at a point, or -1.
 * @param {Layout} layout
 * @param {number} x
 * @param {number} y
 */
export function stackAt(layout, x, y) {
    const row = layout.rows[Math.floor(y / ROW_HEIGHT)] || [];
    const box = row.find(({ left, width }) => x >= left && x < left + width);

    return box ? box.stack : -1;
}

/**
 * The row that shows a stack, or -1.
 * @param {Layout} layout
 * @param {number} stack
 */
export function rowOf(layout, stack) {
    return layout.rows.findIndex((row) => row.some((box) => box.stack === stack));
}
