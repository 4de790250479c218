// What xtrace writes into the page (../page*.c), and how to unpack it. Counts are bigints from
// here on. Only widths, colours and percentages are worked out in floating point.

/**
 * @typedef {string} Packed Deflated bytes in base64: a file's text, or counts in LEB128.
 * @typedef {string} Digits One count.
 * @typedef {{title: string, now: Packed, old: Packed | null}} PackedSeries
 *
 * @typedef {object} Series A figure for each row of a table, or for each stack.
 * @property {string} title
 * @property {BigUint64Array} now
 * @property {BigUint64Array | null} old Only in a diff.
 *
 * @typedef {object} PageData A run has `run`, `counters` and `sources`; a diff has the other two.
 * @property {Run} [run]
 * @property {Counter[]} [counters]
 * @property {SourceFile[]} [sources]
 * @property {Comparison} [comparison]
 * @property {CounterChanges[]} [counterChanges]
 * @property {PackedCalls | null} calls
 * @property {Breakdown[]} breakdowns
 *
 * @typedef {{command: string, filters: string, engine: string, exit: string, complete: boolean,
 *     instructions: Digits, undecoded: Digits, threads: Digits, processes: Digits,
 *     runs: Digits}} Run
 * @typedef {{oldPath: string, newPath: string, old: Digits, now: Digits}} Comparison
 *
 * @typedef {object} PackedCalls Stack 0 is the empty one, and a parent comes before its children.
 * @property {boolean} isFolded
 * @property {number[]} changedPaths The stacks that best explain a diff's instructions.
 * @property {{names: string[], modules: string[], calls: PackedSeries, self: PackedSeries[],
 *     inclusive: PackedSeries[]}} functions
 * @property {{parentDistances: Packed, frames: Packed, calls: PackedSeries,
 *     self: PackedSeries[]}} stacks
 *
 * @typedef {{key: string, names: string[], places: string[], costs: PackedSeries[]}} Breakdown
 *
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string} name As much of the path as tells it from the others.
 * @property {Packed} rows Its rows in the breakdown by line.
 * @property {Packed} lines The line number of each of those.
 * @property {Packed | null} text
 * @property {string} problem Why there is no text.
 * @property {boolean} isNewer It was written after the program was built.
 *
 * @typedef {{name: string, summary: string, tables: CounterTable[],
 *     ratios: {title: string, value: string}[]}} Counter
 * @typedef {{title: string, shape: "totals" | "fixed" | "named", columns: CounterColumn[],
 *     rows: CounterRow[]}} CounterTable
 * @typedef {{title: string, kind: "sum" | "maximum" | "text", share: boolean, ofPrevious: boolean,
 *     ranks: boolean, unlisted: boolean}} CounterColumn
 * @typedef {{name: string, depth: number, group: string, cells: string[]}} CounterRow
 * @typedef {{name: string, summary: string, metrics: string[],
 *     values: PackedSeries}} CounterChanges
 */

/** @param {Packed} packed */
export async function unpackBytes(packed) {
    const binary = atob(packed);
    const deflated = new Uint8Array(binary.length);

    for (let i = 0; i < binary.length; i++) deflated[i] = binary.charCodeAt(i);

    // TypeScript 4 does not know this class.
    const inflater = new /** @type {any} */ (window).DecompressionStream("deflate");
    const stream = /** @type {ReadableStream} */ (new Response(deflated).body);
    return new Uint8Array(await new Response(stream.pipeThrough(inflater)).arrayBuffer());
}

/**
 * The low and the high half of each count. Bigints would take several times as long.
 * @param {Uint8Array} bytes
 */
function decodeHalves(bytes) {
    let count = 0;
    for (let at = 0; at < bytes.length; at++) count += 1 - (bytes[at] >> 7);

    const halves = new Uint32Array(2 * count);
    for (let at = 0, low = 0, shift = 0; at < bytes.length; at++) {
        const bits = bytes[at] & 0x7f;

        if (shift < 32) halves[low] |= bits << shift;
        if (shift === 28) halves[low + 1] |= bits >> 4;
        if (shift > 32) halves[low + 1] |= bits << (shift - 32);
        shift += 7;
        if (bytes[at] < 0x80) {
            low += 2;
            shift = 0;
        }
    }
    return halves;
}

/** @param {Packed} packed */
async function unpackCounts(packed) {
    return new BigUint64Array(decodeHalves(await unpackBytes(packed)).buffer);
}

/**
 * For numbers below 2^32.
 * @param {Packed} packed
 */
export async function unpackIndices(packed) {
    const halves = decodeHalves(await unpackBytes(packed));
    const indices = new Uint32Array(halves.length / 2);

    for (let i = 0; i < indices.length; i++) indices[i] = halves[2 * i];
    return indices;
}

/**
 * @param {PackedSeries} packed
 * @returns {Promise<Series>}
 */
export async function unpackSeries({ title, now, old }) {
    return { title, now: await unpackCounts(now), old: old ? await unpackCounts(old) : null };
}

/**
 * A series that is made from another in the same way on both sides of a diff.
 * @param {Series} series
 * @param {(counts: BigUint64Array) => BigUint64Array} derive
 * @returns {Series}
 */
export function deriveSeries({ title, now, old }, derive) {
    return { title, now: derive(now), old: old && derive(old) };
}

/**
 * @param {Series} series
 * @param {number} row
 */
export function changeAt({ now, old }, row) {
    return old ? now[row] - old[row] : 0n;
}

/** @param {BigUint64Array} counts */
export function sumOf(counts) {
    return counts.reduce((sum, count) => sum + count, 0n);
}
