// Figures that stand by themselves: a large number over its title.
import { changeAt } from "./data.js";
import { element } from "./dom.js";
import { grouped, percent, relativeChange, signed, trend } from "./numbers.js";

/**
 * @param {string} title
 * @param {string} value
 */
export function figure(title, value, remark = "", className = "") {
    return element("div", "figure",
        element("span", "figure-title", title),
        element("span", `figure-value ${className}`, value),
        !!remark && element("span", "figure-remark", remark));
}

/**
 * @param {string} title
 * @param {import("./data.js").Series} series
 * @param {number} row
 * @param {bigint} whole What it is a share of, or 0.
 */
export function seriesFigure(title, series, row, whole) {
    const now = series.now[row];

    if (!series.old) return figure(title, grouped(now), percent(now, whole));

    const old = series.old[row];
    const change = changeAt(series, row);
    const remark = change
        ? `${relativeChange(old, now)}: ${grouped(old)} → ${grouped(now)}`
        : `stays ${grouped(now)}`;

    return figure(title, signed(change), remark, trend(change));
}
