// The table of functions, and the callers and callees of one of them.
import { chartedColumns, figureColumn, nameColumn } from "./columns.js";
import { sumOf, unpackSeries } from "./data.js";
import { element, fill, matcherFor, searchBox } from "./dom.js";
import { seriesFigure } from "./figures.js";
import { neighboursOf } from "./stacks.js";
import { Table, allRows } from "./table.js";

/**
 * @typedef {import("./data.js").Series} Series
 * @typedef {import("./stacks.js").CallTree} CallTree
 * @typedef {{calls: Series, self: Series, inclusive: Series, stacks: Series,
 *     total: bigint}} FunctionFigures
 */

export class FunctionsView {
    /** @param {CallTree} tree */
    constructor(tree) {
        this.tree = tree;
        this.costs = tree.packed.functions.self.map((series) => series.title);
        this.cost = -1;
        /** @type {FunctionFigures | null} */
        this.figures = null;
        this.table = new Table("Functions");
        this.panel = element("aside", { class: "card panel", "aria-label": "Callers and callees" });

        const search = searchBox("Filter by function or module", (text) => {
            const matches = matcherFor(text);

            this.table.setFilter((row) => matches(tree.names[row]) || matches(tree.modules[row]));
        });
        this.root = element("div", "functions-view",
            element("div", "toolbar", search),
            element("div", "split", element("div", "card", this.table.root), this.panel));
    }

    /** @param {string} title */
    functionColumn(title) {
        return nameColumn(title, this.tree.names, this.tree.modules, (row) => `#functions/${row}`);
    }

    /** @param {number} cost */
    async load(cost) {
        const { functions, stacks } = this.tree.packed;
        const [calls, self, inclusive, ofStacks] = await Promise.all([
            functions.calls, functions.self[cost], functions.inclusive[cost], stacks.self[cost],
        ].map(unpackSeries));
        const total = sumOf(self.now);

        this.table.setContents([
            this.functionColumn("function"),
            ...chartedColumns("self", self, total),
            ...chartedColumns("inclusive", inclusive, total),
            figureColumn("calls", calls),
        ], allRows(functions.names.length), 1);
        this.cost = cost;
        return { calls, self, inclusive, stacks: ofStacks, total };
    }

    /**
     * @param {number} cost
     * @param {string} argument The function to show, if any.
     */
    async show(cost, argument) {
        if (!this.figures || cost !== this.cost) this.figures = await this.load(cost);

        const named = parseInt(argument, 10);
        const subject = [named, this.table.current, this.table.listed[0]]
            .find((row) => row in this.tree.names);
        const hadFocus = this.panel.contains(document.activeElement);

        if (subject === undefined) return;
        this.table.setCurrent(subject);
        this.describe(subject, this.figures);
        if (hadFocus) /** @type {HTMLElement} */ (this.panel.querySelector("a")).focus();
    }

    /**
     * @param {number} subject
     * @param {FunctionFigures} figures
     */
    describe(subject, { calls, self, inclusive, stacks, total }) {
        const { callers, callees } = neighboursOf(this.tree, stacks, subject);
        /** @type {(title: string, neighbours: import("./stacks.js").Neighbours) => Element} */
        const list = (title, neighbours) => new Table(title, 8).setContents([
            this.functionColumn(title),
            ...chartedColumns(self.title, neighbours.cost, inclusive.now[subject]),
            figureColumn("calls", neighbours.calls),
        ], neighbours.functions, 1).root;

        fill(this.panel, [
            element("div", "card-head",
                element("div", "subject",
                    element("h2", "name", this.tree.names[subject]),
                    element("span", "place", this.tree.modules[subject])),
                element("a", { href: `#flames/${subject}` }, "Find in flame graph")),
            element("div", "figures",
                seriesFigure("self", self, subject, total),
                seriesFigure("inclusive", inclusive, subject, total),
                seriesFigure("calls", calls, subject, 0n)),
            list("callers", callers),
            list("callees", callees),
            element("p", "card-foot remark", this.tree.packed.isFolded
                ? "Callers and callees come from the folded stacks, so they are not exact."
                : "Under recursion, a cost goes to the outermost caller and the innermost callee."),
        ]);
    }
}
