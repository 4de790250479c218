// A card for each counter: its totals and charts, or in a diff what changed.
import { Chart } from "./chart.js";
import { comparedColumns, nameColumn } from "./columns.js";
import { unpackSeries } from "./data.js";
import { element, fill } from "./dom.js";
import { figure } from "./figures.js";
import { grouped, percent } from "./numbers.js";
import { Table, allRows } from "./table.js";

/**
 * @typedef {import("./data.js").Counter} Counter
 * @typedef {import("./data.js").CounterChanges} CounterChanges
 */

/**
 * @param {{name: string, summary: string}} counter
 * @param {import("./dom.js").Content[]} contents
 */
function counterCard({ name, summary }, ...contents) {
    return element("section", { class: "card", "aria-label": name },
        element("div", "card-head",
            element("div", "subject",
                element("h2", "name", name), element("span", "place", summary))),
        ...contents);
}

/**
 * A figure that is a share of the one before stays beside it, since its title may not stand alone.
 * @param {import("./data.js").CounterTable} table
 */
function totalFigures({ columns, rows: [{ cells }] }) {
    /** @type {HTMLElement[]} */
    const groups = [];

    columns.forEach(({ title, kind, unlisted, ofPrevious }, i) => {
        if (unlisted) return;
        if (!ofPrevious || !groups.length) groups.push(element("div", "figure-group"));

        const whole = ofPrevious && i > 0 && columns[i - 1].kind !== "text" ? cells[i - 1] : 0;
        groups[groups.length - 1].append(kind === "text"
            ? figure(title, cells[i])
            : figure(title, grouped(BigInt(cells[i])), percent(BigInt(cells[i]), BigInt(whole))));
    });
    return groups;
}

/** @param {Counter} counter */
function chartCard(counter) {
    const figures = [
        ...counter.tables.filter(({ shape }) => shape === "totals").flatMap(totalFigures),
        ...counter.ratios.map(({ title, value }) => figure(title, value)),
    ];
    const charted = counter.tables.filter(({ shape }) => shape !== "totals");

    return counterCard(counter, figures.length > 0 && element("div", "figures", ...figures),
        ...charted.map((table) => new Chart(table).root));
}

/** @param {CounterChanges} counter */
async function changesCard(counter) {
    const { name, metrics, values } = counter;

    if (!metrics.length) return counterCard(counter, element("div", "table-foot", "No change"));

    const series = await unpackSeries(values);
    const columns = [nameColumn("metric", metrics, []), ...comparedColumns(series)];
    const table = new Table(name, 12).setContents(columns, allRows(metrics.length), 3);

    return counterCard(counter, table.root);
}

export class ReportsView {
    /** @param {import("./data.js").PageData} data */
    constructor({ counters = [], counterChanges = [] }) {
        /** @type {string[]} */
        this.costs = [];
        this.cards = Promise.all([...counters.map(chartCard), ...counterChanges.map(changesCard)]);
        this.root = element("div", "reports-view");
    }

    async show() {
        fill(this.root, await this.cards);
    }
}
