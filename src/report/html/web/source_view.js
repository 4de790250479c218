// The source files, and the listing of one of them.
import { chartedColumns, nameColumn } from "./columns.js";
import { sumOf, unpackBytes, unpackIndices, unpackSeries } from "./data.js";
import { button, element, fill, matcherFor, notice, searchBox } from "./dom.js";
import { Listing } from "./listing.js";
import { largestFirst, percent } from "./numbers.js";
import { Table, allRows } from "./table.js";

/** @typedef {import("./data.js").SourceFile} SourceFile */

const BUSIEST_LINES = 6;

/** @param {SourceFile} file */
async function linesOfText({ text }) {
    if (!text) return [];
    return new TextDecoder().decode(await unpackBytes(text)).replace(/\r?\n$/, "").split(/\r?\n/);
}

/**
 * @param {SourceFile} file
 * @param {boolean} isTooShort
 */
function doubtAbout(file, isTooShort) {
    if (!file.text) return `The text of this file is not in the page. ${file.problem}.`;
    if (isTooShort) return "Lines past the end of this file have counts: it is another version.";
    return file.isNewer ? "This file is newer than the program, so lines may have moved." : "";
}

export class SourceView {
    /**
     * @param {SourceFile[]} files
     * @param {import("./data.js").Breakdown} byLine
     */
    constructor(files, byLine) {
        this.files = files;
        this.byLine = byLine;
        this.costs = byLine.costs.map((series) => series.title);
        this.cost = -1;
        this.counts = new BigUint64Array(0);
        this.total = 0n;
        this.rowsByFile = Promise.all(files.map((file) => unpackIndices(file.rows)));
        this.table = new Table("Source files");
        this.panel = element("div", "card source");

        const search = searchBox("Filter files", (text) => {
            const matches = matcherFor(text);

            this.table.setFilter((row) => matches(files[row].path));
        });
        this.root = element("div", "source-view",
            element("div", "toolbar", search),
            element("div", "split", element("div", "card", this.table.root), this.panel));
    }

    /** @param {number} cost */
    async load(cost) {
        const { title, now: counts } = await unpackSeries(this.byLine.costs[cost]);
        const sums = BigUint64Array.from(await this.rowsByFile,
            (rows) => rows.reduce((sum, row) => sum + counts[row], 0n));
        const names = this.files.map((file) => file.name);
        const places = this.files.map((file) => (file.text ? "" : "no text"));

        this.cost = cost;
        this.counts = counts;
        this.total = sumOf(counts);
        this.table.setContents([
            nameColumn("file", names, places, (row) => `#source/${row}`),
            ...chartedColumns(title, { title, now: sums, old: null }, this.total),
        ], allRows(names.length), 1);
    }

    /**
     * @param {number} cost
     * @param {string} argument The file to show, if any.
     */
    async show(cost, argument) {
        if (cost !== this.cost) await this.load(cost);

        const withText = this.files.findIndex((file) => file.text);
        const index = [parseInt(argument, 10), this.table.current, withText]
            .find((row) => row in this.files) || 0;

        this.table.setCurrent(index);
        await this.showFile(index);
    }

    /**
     * A line has a row for each module that it was compiled into.
     * @param {number} index
     */
    async countsOfFile(index) {
        const rows = (await this.rowsByFile)[index];
        const lines = await unpackIndices(this.files[index].lines);
        /** @type {Map<number, bigint>} */
        const counts = new Map();

        lines.forEach((line, i) => {
            counts.set(line, (counts.get(line) || 0n) + this.counts[rows[i]]);
        });
        return counts;
    }

    /** @param {number} index */
    async showFile(index) {
        const file = this.files[index];
        const [texts, counts] = await Promise.all([linesOfText(file), this.countsOfFile(index)]);
        const listing = new Listing(texts, counts, this.total);
        const ranked = [...counts].sort((one, other) => largestFirst(one[1], other[1]));
        const doubt = doubtAbout(file, ranked.some(([line]) => line > texts.length));
        const shortcuts = ranked.slice(0, BUSIEST_LINES).map(([line, count]) => button(
            element("span", {}, `${line}`, element("span", "place", percent(count, this.total))),
            () => listing.goTo(line)));

        fill(this.panel, [
            element("div", "card-head",
                element("div", "subject",
                    element("h2", "name", file.name), element("span", "place", file.path)),
                element("div", "shortcuts",
                    element("span", "remark", "Busiest lines"), ...shortcuts)),
            !!doubt && notice(doubt),
            listing.root,
        ]);
        listing.goTo(ranked[0][0]);
    }
}
