// Counts, shares and changes as text.

/** @param {bigint | number} count */
export function grouped(count) {
    return `${count}`.replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * Such as "1 thread" or "2,000 threads".
 * @param {bigint | number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
    return `${grouped(count)} ${Number(count) === 1 ? noun : plural}`;
}

/** @param {bigint} count */
export function magnitude(count) {
    return count < 0n ? -count : count;
}

/**
 * @param {bigint} part
 * @param {bigint} whole
 */
export function fractionOf(part, whole) {
    return whole ? Number(part) / Number(whole) : 0;
}

/**
 * Empty if the part is 0.
 * @param {bigint} part
 * @param {bigint} whole
 */
export function percent(part, whole) {
    const value = 100 * fractionOf(part, whole);

    if (!value) return "";
    return value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

/**
 * The arrow and the sign say what the colour says.
 * @param {bigint} change
 */
export function signed(change) {
    if (!change) return "0";
    return `${change > 0n ? "▲ +" : "▼ −"}${grouped(magnitude(change))}`;
}

/**
 * The class that colours a change.
 * @param {bigint} change
 */
export function trend(change) {
    if (!change) return "same";
    return change > 0n ? "grew" : "shrank";
}

/**
 * @param {bigint} old
 * @param {bigint} now
 */
export function relativeChange(old, now) {
    if (old === now) return "";
    if (!old || !now) return old ? "gone" : "new";
    if (now >= 10n * old) return `×${grouped(Math.round(fractionOf(now, old)))}`;

    const value = 100 * fractionOf(magnitude(now - old), old);
    return value < 0.005 ? "<0.01%" : `${now > old ? "+" : "−"}${value.toFixed(2)}%`;
}

/**
 * For sorting, with the largest first.
 * @param {bigint} one
 * @param {bigint} other
 */
export function largestFirst(one, other) {
    return Number(one < other) - Number(one > other);
}

/** @param {Iterable<bigint>} counts */
export function largestOf(counts) {
    let largest = 0n;

    for (const count of counts) largest = count > largest ? count : largest;
    return largest;
}
