// The tables of --by.
import { chartedColumns, comparedColumns, countColumn, nameColumn } from "./columns.js";
import { sumOf, unpackSeries } from "./data.js";
import { element, fill, matcherFor, searchBox, switcher } from "./dom.js";
import { Table, allRows } from "./table.js";

/** @typedef {import("./data.js").Breakdown} Breakdown */

/** @param {Breakdown} breakdown */
async function breakdownTable({ key, names, places, costs }) {
    const [first, ...others] = await Promise.all(costs.map(unpackSeries));
    const columns = first.old ? comparedColumns(first) : [
        ...chartedColumns(first.title, first, sumOf(first.now)),
        ...others.map((series) => countColumn(series.title, series.now)),
    ];

    return new Table(`By ${key}`).setContents(
        [nameColumn(key, names, places), ...columns], allRows(names.length), first.old ? 3 : 1);
}

export class BreakdownsView {
    /** @param {Breakdown[]} breakdowns */
    constructor(breakdowns) {
        const [{ old, title }] = breakdowns[0].costs;
        const choices = breakdowns.map(({ key }) => `by ${key}`);

        this.breakdowns = breakdowns;
        this.chosen = 0;
        /** @type {string[]} */
        this.costs = [];
        this.tables = breakdowns.map(() => /** @type {Promise<Table> | null} */ (null));
        this.search = searchBox("Filter rows", () => this.show());
        this.card = element("div", "card");
        this.root = element("div", "breakdowns-view",
            element("div", "toolbar", this.search,
                switcher("Breakdown", choices, 0, (index) => {
                    this.chosen = index;
                    this.show();
                }),
                !!old && element("span", "remark", `Rows whose ${title} changed`)),
            this.card);
    }

    async show() {
        const { chosen } = this;
        const { names, places } = this.breakdowns[chosen];
        const coming = this.tables[chosen] || breakdownTable(this.breakdowns[chosen]);

        this.tables[chosen] = coming;

        const table = await coming;
        const { value } = this.search;
        const matches = matcherFor(value);

        if (chosen !== this.chosen) return;
        table.setFilter((row) => !value || matches(names[row]) || matches(places[row]));
        fill(this.card, [table.root]);
    }
}
