// The call tree. It may have a million stacks and be as deep, so it lies in typed arrays and
// nothing here recurses.
import { deriveSeries, unpackIndices, unpackSeries } from "./data.js";

/**
 * @typedef {import("./data.js").Series} Series
 * @typedef {import("./data.js").PackedCalls} PackedCalls
 *
 * @typedef {object} CallTree
 * @property {PackedCalls} packed
 * @property {string[]} names By function.
 * @property {string[]} modules By function.
 * @property {Uint32Array} parents By stack, as are the rest.
 * @property {Uint32Array} frames The function that is innermost.
 * @property {Uint32Array} firstChildren These two make lists that end with EMPTY_STACK.
 * @property {Uint32Array} nextSiblings
 * @property {Series} calls
 */

export const EMPTY_STACK = 0;
export const NO_FUNCTION = 0xffffffff; // the frame of the empty stack

/**
 * @param {PackedCalls} packed
 * @returns {Promise<CallTree>}
 */
export async function unpackCallTree(packed) {
    const [parents, frames, calls] = await Promise.all([
        unpackIndices(packed.stacks.parentDistances),
        unpackIndices(packed.stacks.frames),
        unpackSeries(packed.stacks.calls),
    ]);
    const firstChildren = new Uint32Array(parents.length);
    const nextSiblings = new Uint32Array(parents.length);

    frames[EMPTY_STACK] = NO_FUNCTION;
    for (let stack = parents.length - 1; stack > EMPTY_STACK; stack--) {
        parents[stack] = stack - parents[stack];
        nextSiblings[stack] = firstChildren[parents[stack]];
        firstChildren[parents[stack]] = stack;
    }

    const { names, modules } = packed.functions;
    return { packed, names, modules, parents, frames, firstChildren, nextSiblings, calls };
}

/**
 * @param {CallTree} tree
 * @param {number} stack
 */
export function frameName(tree, stack) {
    return stack === EMPTY_STACK ? "all" : tree.names[tree.frames[stack]];
}

/**
 * The cost of each stack with all its descendants.
 * @param {CallTree} tree
 * @param {BigUint64Array} self
 */
export function withDescendants({ parents }, self) {
    const sums = self.slice();

    for (let stack = sums.length - 1; stack > EMPTY_STACK; stack--) {
        sums[parents[stack]] += sums[stack];
    }
    return sums;
}

/**
 * @typedef {object} Matches
 * @property {boolean[]} functions Whether each matches.
 * @property {number[]} outermost The matching stacks under no other, so that their costs add up.
 * @property {Uint8Array} leadsTo By stack: whether it or a descendant matches.
 *
 * @param {CallTree} tree
 * @param {(name: string) => boolean} test
 * @returns {Matches}
 */
export function findMatches({ names, parents, frames }, test) {
    const functions = names.map(test);
    const isUnder = new Uint8Array(parents.length);
    const leadsTo = new Uint8Array(parents.length);
    const outermost = [];

    for (let stack = 1; stack < parents.length; stack++) {
        leadsTo[stack] = Number(functions[frames[stack]]);
        isUnder[stack] = isUnder[parents[stack]] | leadsTo[stack];
        if (leadsTo[stack] && !isUnder[parents[stack]]) outermost.push(stack);
    }
    for (let stack = parents.length - 1; stack > EMPTY_STACK; stack--) {
        leadsTo[parents[stack]] |= leadsTo[stack];
    }
    return { functions, outermost, leadsTo };
}

/**
 * Sums a figure of the stacks by function.
 * @param {CallTree} tree
 * @param {Series} series
 * @param {Uint32Array} owners For each stack, a function or NO_FUNCTION.
 */
function sumByOwner(tree, series, owners) {
    return deriveSeries(series, (counts) => {
        const sums = new BigUint64Array(tree.names.length);

        for (let stack = 1; stack < owners.length; stack++) {
            if (owners[stack] !== NO_FUNCTION) sums[owners[stack]] += counts[stack];
        }
        return sums;
    });
}

/**
 * @typedef {{functions: number[], calls: Series, cost: Series}} Neighbours Series are by function.
 *
 * Each instruction under the function goes to the caller of its outermost frame, and to the callee
 * of its innermost. So the callers add up to its inclusive cost even if it recurses, and so do the
 * callees with its self cost.
 * @param {CallTree} tree
 * @param {Series} self By stack.
 * @param {number} subject A function.
 * @returns {{callers: Neighbours, callees: Neighbours}}
 */
export function neighboursOf(tree, self, subject) {
    const { parents, frames } = tree;
    const noOwners = () => new Uint32Array(parents.length).fill(NO_FUNCTION);
    const [caller, outerCaller, callee, innerCallee] = [0, 1, 2, 3].map(noOwners);
    const isUnder = new Uint8Array(parents.length);

    for (let stack = 1; stack < parents.length; stack++) {
        const parent = parents[stack];
        const isSubject = frames[stack] === subject;
        const isCallee = frames[parent] === subject;

        isUnder[stack] = isUnder[parent] | Number(isSubject);
        if (isSubject) caller[stack] = frames[parent];
        if (isCallee) callee[stack] = frames[stack];
        outerCaller[stack] = isUnder[parent] ? outerCaller[parent] : caller[stack];
        if (!isSubject) innerCallee[stack] = isCallee ? frames[stack] : innerCallee[parent];
    }

    /** @type {(ofCalls: Uint32Array, ofCosts: Uint32Array) => Neighbours} */
    const gather = (ofCalls, ofCosts) => ({
        functions: [...new Set(ofCalls.filter((owner) => owner !== NO_FUNCTION))],
        calls: sumByOwner(tree, tree.calls, ofCalls),
        cost: sumByOwner(tree, self, ofCosts),
    });
    return { callers: gather(caller, outerCaller), callees: gather(callee, innerCallee) };
}
