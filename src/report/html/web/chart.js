// One of a counter's tables, with a bar for each row. The flags of its columns say what to draw, so
// that a plugin's table gets a chart too.
import { button, element, fill, segment } from "./dom.js";
import { counted, fractionOf, grouped, largestFirst, largestOf, percent } from "./numbers.js";

/**
 * @typedef {import("./data.js").CounterTable} CounterTable
 * @typedef {import("./data.js").CounterColumn} CounterColumn
 *
 * @typedef {object} ChartRow
 * @property {string} name
 * @property {number} depth
 * @property {string[]} cells
 * @property {ChartRow[]} members Of a group.
 *
 * @typedef {{title: string, className: string, size: (row: ChartRow) => bigint}} BarPart
 */

const FIRST_ROWS = 24;
const MORE_ROWS = 500;
const PART_CLASSES = ["first", "second", "third"];

/**
 * @param {CounterColumn[]} columns
 * @param {{cells: string[]}[]} rows
 */
function sumCells(columns, rows) {
    return columns.map(({ kind }, i) => {
        if (kind === "text") return "";

        const counts = rows.map((row) => BigInt(row.cells[i]));
        return `${kind === "sum" ? counts.reduce((sum, n) => sum + n, 0n) : largestOf(counts)}`;
    });
}

/**
 * The columns that rank lie end to end. If one does, and the next is a part of it, it is split.
 * @param {CounterColumn[]} columns
 * @returns {BarPart[]}
 */
function barParts(columns) {
    const ranking = columns.flatMap(({ ranks, kind }, i) => (ranks && kind !== "text" ? [i] : []));
    const next = ranking.length === 1 && columns[ranking[0] + 1];
    /** @type {(i: number) => (row: ChartRow) => bigint} */
    const cell = (i) => (row) => BigInt(row.cells[i]);

    if (next && next.ofPrevious && next.kind !== "text") {
        const [whole, part] = [cell(ranking[0]), cell(ranking[0] + 1)];
        /** @param {ChartRow} row */
        const within = (row) => (part(row) < whole(row) ? part(row) : whole(row));
        /** @param {ChartRow} row */
        const rest = (row) => whole(row) - within(row);

        return [
            { title: next.title, className: "first", size: within },
            { title: `not ${next.title}`, className: "rest", size: rest },
        ];
    }
    return ranking.map((i, place) => ({
        title: columns[i].title,
        className: PART_CLASSES[place % PART_CLASSES.length],
        size: cell(i),
    }));
}

/**
 * Named rows in their groups, largest first. Rows that are named by numbers stay in order.
 * @param {CounterTable} table
 * @param {(row: ChartRow) => bigint} rankOf
 * @returns {ChartRow[]}
 */
function arrangeRows({ shape, columns, rows }, rankOf) {
    const plain = rows.map((row) => ({ ...row, members: [] }));
    /** @type {(one: ChartRow, other: ChartRow) => number} */
    const byRank = (one, other) => largestFirst(rankOf(one), rankOf(other));
    /** @type {Map<string | object, ChartRow[]>} */
    const groups = new Map();

    if (shape === "fixed" || rows.every((row) => /^\d+$/.test(row.name))) return plain;
    for (const row of plain.sort(byRank)) {
        const members = groups.get(row.group) || [];

        members.push(row);
        groups.set(row.group || row, members);
    }
    return [...groups].map(([name, members]) => (members.length === 1 ? members[0] : {
        name: `${name}`,
        depth: 0,
        cells: sumCells(columns, members),
        members: members.map((member) => ({ ...member, depth: 1 })),
    })).sort(byRank);
}

/** @param {CounterColumn} column */
function headingsOf({ title, kind, unlisted, share, ofPrevious }) {
    return unlisted ? [] : [
        element("th", { scope: "col", class: kind === "text" ? "" : "number" }, title),
        (share || ofPrevious) && element("th", "number", share ? "share" : "rate"),
    ];
}

export class Chart {
    /** @param {CounterTable} table */
    constructor(table) {
        this.columns = table.columns;
        this.parts = barParts(table.columns);
        this.rows = arrangeRows(table, (row) => this.rankOf(row));
        this.wholes = sumCells(table.columns, this.rows.filter((row) => !row.depth));
        // A total above its parts gets no bar, which leaves the room to them.
        this.total = this.rows.length > 1 && this.rows[1].depth ? this.rows[0] : null;
        this.longest =
            largestOf(this.rows.filter((row) => row !== this.total).map((row) => this.rankOf(row)));
        this.shown = 0;

        const legend = this.parts.map(({ title, className }) =>
            element("span", "legend-item", element("span", `swatch ${className}`), title));
        const head = element("tr", {},
            element("th", { scope: "col" }, table.title),
            element("th", { scope: "col" }, element("div", "legend", ...legend)),
            ...this.columns.flatMap(headingsOf));

        this.body = element("tbody");
        this.foot = element("div", "table-foot");
        this.root = element("div", "table-holder chart",
            element("table", {}, element("thead", {}, head), this.body), this.foot);
        this.showMore(FIRST_ROWS);
    }

    /** @param {ChartRow} row */
    rankOf(row) {
        return this.parts.reduce((sum, part) => sum + part.size(row), 0n);
    }

    /** @param {number} count */
    showMore(count) {
        for (const row of this.rows.slice(this.shown, this.shown + count)) this.addRow(row);
        this.shown += count;

        const rest = this.rows.length - this.shown;
        const label = `Show ${counted(Math.min(rest, MORE_ROWS), "more row")}`;

        fill(this.foot, [
            !this.rows.length && "None",
            rest > 0 && button(label, () => this.showMore(MORE_ROWS)),
        ]);
    }

    /**
     * A group's name is a button that shows its members.
     * @param {ChartRow} row
     */
    addRow(row) {
        const members = row.members.map((member) => this.rowElement(member, member.name));
        let isOpen = true;
        const toggle = () => {
            isOpen = !isOpen;
            opener.setAttribute("aria-expanded", `${isOpen}`);
            members.forEach((member) => member.toggleAttribute("hidden", !isOpen));
        };
        const opener = button(row.name, toggle, "opener");

        toggle();
        this.body.append(this.rowElement(row, members.length ? opener : row.name));
        members.forEach((member) => this.body.append(member));
    }

    /**
     * @param {ChartRow} row
     * @param {import("./dom.js").Content} label
     */
    rowElement(row, label) {
        const name = element("th", { scope: "row", title: row.name }, label);
        const bar = row !== this.total && element("span", "stacked", ...this.parts.map(
            (part) => segment(part.className, fractionOf(part.size(row), this.longest))));

        name.style.setProperty("--depth", `${row.depth}`);
        return element("tr", row === this.total ? "total" : "", name,
            element("td", "bar-cell", bar),
            ...this.columns.flatMap((_, index) => this.cellsOf(row, index)));
    }

    /**
     * @param {ChartRow} row
     * @param {number} index
     */
    cellsOf({ cells }, index) {
        const { kind, unlisted, share, ofPrevious } = this.columns[index];
        const isText = kind === "text";
        const count = isText ? 0n : BigInt(cells[index]);
        const followsCount = index > 0 && this.columns[index - 1].kind !== "text";
        const whole = share ? this.wholes[index] : followsCount && cells[index - 1];

        return unlisted ? [] : [
            isText ? element("td", {}, cells[index])
                : element("td", count ? "number" : "number same", grouped(count)),
            (share || ofPrevious) && element("td", "number percent", percent(count, BigInt(whole))),
        ];
    }
}
