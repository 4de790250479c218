// The kinds of column that tables are made of.
import { changeAt } from "./data.js";
import { element, segment } from "./dom.js";
import {
    fractionOf, grouped, largestFirst, largestOf, magnitude, percent, relativeChange, signed, trend,
} from "./numbers.js";

/**
 * @typedef {import("./data.js").Series} Series
 * @typedef {import("./table.js").Column} Column
 */

/**
 * @param {string} title
 * @param {string[]} names
 * @param {string[]} places Shown faintly after the names, such as their modules. May be empty.
 * @param {(row: number) => string} [linkOf]
 * @returns {Column}
 */
export function nameColumn(title, names, places, linkOf) {
    const collator = new Intl.Collator("en", { numeric: true });

    return {
        title,
        className: "name-cell",
        ascends: true,
        compare: (one, other) => collator.compare(names[one], names[other]),
        cell: (row) => [
            linkOf
                ? element("a", { href: linkOf(row), title: names[row] }, names[row])
                : element("span", { class: "name", title: names[row] }, names[row]),
            !!places[row] && element("span", "place", places[row]),
        ],
    };
}

/**
 * @param {string} title
 * @param {BigUint64Array} counts
 * @returns {Column}
 */
export function countColumn(title, counts) {
    return {
        title,
        className: "number",
        compare: (one, other) => largestFirst(counts[one], counts[other]),
        cell: (row) => [element("span", counts[row] ? "" : "same", grouped(counts[row]))],
    };
}

/**
 * @param {BigUint64Array} counts
 * @param {bigint} whole
 * @returns {Column}
 */
function shareColumn(counts, whole) {
    return {
        title: "share",
        className: "share",
        cell: (row) => [
            element("span", "track", segment("rest", fractionOf(counts[row], whole)),
                element("span", "track-label", percent(counts[row], whole))),
        ],
    };
}

/**
 * It sorts by size, whichever the direction.
 * @param {string} title
 * @param {Series} series
 * @returns {Column}
 */
function changeColumn(title, series) {
    const sizes = series.now.map((_, row) => magnitude(changeAt(series, row)));

    return {
        title,
        className: "number",
        compare: (one, other) => largestFirst(sizes[one], sizes[other]),
        cell: (row) => {
            const change = changeAt(series, row);

            return [element("span", trend(change), signed(change))];
        },
    };
}

/**
 * Bars to the left for what shrank, and to the right for what grew.
 * @param {Series} series
 * @returns {Column}
 */
function trendColumn(series) {
    const largest = largestOf(series.now.map((_, row) => magnitude(changeAt(series, row))));

    return {
        title: "",
        className: "trend",
        cell: (row) => {
            const change = changeAt(series, row);
            const bar = segment(trend(change), fractionOf(magnitude(change), largest) / 2);
            const now = series.now[row];

            return [
                element("span", "diverging", bar),
                element("span", "percent", relativeChange(now - change, now)),
            ];
        },
    };
}

/**
 * A count, or in a diff its change.
 * @param {string} title
 * @param {Series} series
 */
export function figureColumn(title, series) {
    return series.old ? changeColumn(title, series) : countColumn(title, series.now);
}

/**
 * The same with a bar, which shows its share of a whole, or in a diff the size of its change.
 * @param {string} title
 * @param {Series} series
 * @param {bigint} whole
 */
export function chartedColumns(title, series, whole) {
    return [
        figureColumn(title, series),
        series.old ? trendColumn(series) : shareColumn(series.now, whole),
    ];
}

/**
 * The old count, the new one and the change.
 * @param {Series} series Of a diff.
 */
export function comparedColumns(series) {
    return [
        countColumn("old", series.old || series.now),
        countColumn("new", series.now),
        ...chartedColumns("change", series, 0n),
    ];
}
