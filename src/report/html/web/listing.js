// A source file's lines with their counts. Stretches in which nothing ran are folded.
import { button, element, fill } from "./dom.js";
import { counted, fractionOf, grouped, largestOf, percent } from "./numbers.js";

const CONTEXT_LINES = 3;
const LINES_AT_ONCE = 600;
const LONGEST_LINE = 2000;

export class Listing {
    /**
     * @param {string[]} texts Of lines 1, 2 and so on. It is empty if the file was not at hand.
     * @param {Map<number, bigint>} counts By line number.
     * @param {bigint} total Of the whole run.
     */
    constructor(texts, counts, total) {
        this.texts = texts;
        this.counts = counts;
        this.total = total;
        this.largest = largestOf(counts.values());
        this.countedLines = [...counts.keys()].sort((one, other) => one - other);
        /** @type {Set<number>} */
        this.shown = new Set();
        this.body = element("tbody");
        this.root = element("div", { class: "listing", tabindex: "0", "aria-label": "Source" },
            element("table", {}, this.body));
    }

    /**
     * Shows the counted lines nearest to this one, and scrolls to it.
     * @param {number} line
     */
    goTo(line) {
        const first = Math.max(this.countedLines.indexOf(line) - LINES_AT_ONCE / 2, 0);

        this.shown.clear();
        for (const near of this.countedLines.slice(first, first + LINES_AT_ONCE)) {
            this.unfold(near - CONTEXT_LINES, near + CONTEXT_LINES);
        }
        this.list();

        const row = this.body.querySelector(`[data-line="${line}"]`);
        if (row instanceof HTMLElement) {
            row.classList.add("current");
            this.root.scrollTop = row.offsetTop - this.root.clientHeight / 2;
        }
    }

    /**
     * The lines of a range that have a text or a count.
     * @param {number} first
     * @param {number} last
     */
    linesOf(first, last) {
        const lines = [];
        const end = this.texts.length;

        for (let line = first; line <= Math.min(last, end); line++) {
            if (line > 0 || this.counts.has(line)) lines.push(line);
        }
        if (last <= end) return lines;
        return lines.concat(
            this.countedLines.filter((line) => line > end && line >= first && line <= last));
    }

    /**
     * @param {number} first
     * @param {number} last
     */
    unfold(first, last) {
        for (const line of this.linesOf(first, last)) this.shown.add(line);
    }

    list() {
        const rows = [];
        let next = 0;

        for (const line of [...this.shown].sort((one, other) => one - other)) {
            if (line > next) rows.push(...this.gapRows(this.linesOf(next, line - 1), !next));
            rows.push(this.lineRow(line));
            next = line + 1;
        }
        fill(this.body, [...rows, ...this.gapRows(this.linesOf(next, Infinity), false)]);
    }

    /**
     * @param {number[]} lines
     * @param {boolean} fromEnd Which of them to unfold first, if they are many.
     */
    gapRows(lines, fromEnd) {
        if (lines.length <= CONTEXT_LINES) return lines.map((line) => this.lineRow(line));

        const sum = lines.reduce((total, line) => total + (this.counts.get(line) || 0n), 0n);
        const unfold = button(`⋯ ${counted(lines.length, "line")}`, () => {
            const some = fromEnd ? lines.slice(-LINES_AT_ONCE) : lines.slice(0, LINES_AT_ONCE);

            some.forEach((line) => this.shown.add(line));
            this.list();
            this.root.focus();
        }, "quiet");

        return [element("tr", "gap", element("td", "number", sum ? grouped(sum) : ""),
            element("td"), element("td"), element("td", {}, unfold))];
    }

    /** @param {number} line */
    lineRow(line) {
        const count = this.counts.get(line);
        const text = this.texts[line - 1] || "";
        const row = element("tr", { "data-line": `${line}` },
            element("td", "number heat", count === undefined ? "" : grouped(count)),
            element("td", "number percent heat", percent(count || 0n, this.total)),
            element("td", "number line-number", `${line}`),
            element("td", "code", text.slice(0, LONGEST_LINE), text.length > LONGEST_LINE && "…"));
        const heat = count ? 0.1 + 0.9 * fractionOf(count, this.largest) : 0;

        row.style.setProperty("--heat", `${heat}`);
        return row;
    }
}
