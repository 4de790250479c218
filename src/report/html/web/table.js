// A table that sorts and filters. It may have a million rows, and shows a page of them at first.
import { button, element, fill, hasModifier } from "./dom.js";
import { counted, grouped } from "./numbers.js";

/**
 * @typedef {object} Column A row is known by its number.
 * @property {string} title
 * @property {string} className
 * @property {(row: number) => import("./dom.js").Content[]} cell
 * @property {(one: number, other: number) => number} [compare] Without it, it does not sort.
 * @property {boolean} [ascends] Whether `compare` puts the least first.
 */

export class Table {
    /**
     * @param {string} label
     * @param {number} pageSize
     */
    constructor(label, pageSize = 200) {
        this.pageSize = pageSize;
        /** @type {Column[]} */
        this.columns = [];
        /** @type {number[]} */
        this.rows = [];
        /** @type {number[]} Those that pass the filter, in order. */
        this.listed = [];
        /** @type {(row: number) => boolean} */
        this.filter = () => true;
        this.sortedBy = -1;
        this.isReversed = false;
        this.current = -1;

        this.head = element("tr");
        this.body = element("tbody");
        this.foot = element("div", "table-foot");
        this.root = element("div", "table-holder",
            element("table", { "aria-label": label }, element("thead", {}, this.head), this.body),
            this.foot);
        this.body.addEventListener("keydown", (event) => this.moveFocus(event));
        this.body.addEventListener("click", (event) => {
            const cell = /** @type {Element} */ (event.target);
            const link = !cell.closest("a") && (cell.closest("tr") || cell).querySelector("a");

            if (link && `${getSelection()}` === "") link.click();
        });
    }

    /**
     * @param {Column[]} columns
     * @param {number[]} rows
     * @param {number} sortedBy A column, unless the reader has chosen one.
     */
    setContents(columns, rows, sortedBy) {
        this.columns = columns;
        this.rows = rows;
        if (this.sortedBy < 0) this.sortedBy = sortedBy;
        fill(this.head, columns.map(({ title, className, compare }, index) =>
            element("th", { scope: "col", class: className },
                compare ? button(title, () => this.sortBy(index)) : title)));
        this.list();
        return this;
    }

    /** @param {(row: number) => boolean} filter */
    setFilter(filter) {
        this.filter = filter;
        this.list();
    }

    /** @param {number} column */
    sortBy(column) {
        this.isReversed = column === this.sortedBy && !this.isReversed;
        this.sortedBy = column;
        this.list();
    }

    list() {
        const { compare, ascends = false } = this.columns[this.sortedBy];
        const order = ascends === this.isReversed ? "descending" : "ascending";

        this.listed = this.rows.filter(this.filter).sort(compare);
        if (this.isReversed) this.listed.reverse();
        [...this.head.children].forEach((heading, index) => {
            if (index === this.sortedBy) heading.setAttribute("aria-sort", order);
            else heading.removeAttribute("aria-sort");
        });
        fill(this.body, []);
        this.showMore(this.pageSize);
    }

    /** @param {number} count */
    showMore(count) {
        const shown = this.body.rows.length;

        for (const row of this.listed.slice(shown, shown + count)) {
            this.body.append(element("tr", {}, ...this.columns.map((column) =>
                element("td", column.className, ...column.cell(row)))));
        }

        const { length } = this.body.rows;
        const rest = this.listed.length - length;
        const more = Math.min(rest, 5 * this.pageSize);

        fill(this.foot, [
            !this.listed.length && "None",
            rest > 0 && `${grouped(length)} of ${counted(this.listed.length, "row")}`,
            rest > 0 && button(`Show ${grouped(more)} more`, () => this.showMore(more)),
        ]);
        this.setCurrent(this.current);
    }

    /**
     * Marks a row. Tab stops at its link alone, or else at the first, and arrows lead to the rest.
     * @param {number} row
     */
    setCurrent(row) {
        const index = this.listed.indexOf(row);
        const stop = index >= 0 && index < this.body.rows.length ? index : 0;

        this.current = row;
        [...this.body.rows].forEach((shown, i) => {
            const link = shown.querySelector("a");

            shown.classList.toggle("current", i === index);
            if (link) link.tabIndex = i === stop ? 0 : -1;
        });
    }

    /** @param {KeyboardEvent} event */
    moveFocus(event) {
        const row = /** @type {Element} */ (event.target).closest("tr");
        const isDown = event.key === "ArrowDown";

        if (!row || hasModifier(event) || (!isDown && event.key !== "ArrowUp")) return;
        if (isDown && !row.nextElementSibling) this.showMore(this.pageSize);

        const next = isDown ? row.nextElementSibling : row.previousElementSibling;
        const link = next && next.querySelector("a");

        if (link) link.focus();
        event.preventDefault();
    }
}

/**
 * The numbers of all rows.
 * @param {number} count
 */
export function allRows(count) {
    return Array.from({ length: count }, (_, row) => row);
}
