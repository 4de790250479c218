// The flame graph with its search, its legend and the figures of a frame.
import { changeAt, deriveSeries, unpackSeries } from "./data.js";
import { button, element, fill, hasModifier, matcherFor, searchBox, switcher } from "./dom.js";
import { seriesFigure } from "./figures.js";
import {
    changeColour, changeLegend, fadedColour, moduleColour, moduleLegend, tintModules,
} from "./flame_colours.js";
import { FlameGraph } from "./flame_graph.js";
import { MOST_ROWS, pathTo } from "./flame_layout.js";
import { counted, grouped, largestFirst, magnitude, percent, signed, trend } from "./numbers.js";
import { EMPTY_STACK, findMatches, frameName, withDescendants } from "./stacks.js";

/**
 * @typedef {import("./data.js").Series} Series
 * @typedef {import("./stacks.js").CallTree} CallTree
 */

// What the widths stand for in a diff.
const WIDTHS = ["change", "new", "old"];

/**
 * The last two names of a path. If another ends in the same way, the name that tells them apart
 * comes first.
 * @param {string[]} path
 * @param {string[][]} paths
 */
function distinctEnd(path, paths) {
    let rivals = paths.filter((other) => other !== path);
    let length = 0;

    while (length < path.length && (length < 2 || rivals.length)) {
        const back = ++length;

        rivals = rivals.filter((other) => other[other.length - back] === path[path.length - back]);
    }
    return length > 3 ? [path[path.length - length], "…", ...path.slice(-2)] : path.slice(-length);
}

export class FlameView {
    /** @param {CallTree} tree */
    constructor(tree) {
        this.tree = tree;
        this.costs = tree.packed.stacks.self.map((series) => series.title);
        this.cost = -1;
        this.self = this.inclusive = tree.calls; // until show()
        this.widths = tree.calls.old ? "change" : "new";
        /** @type {ReturnType<typeof tintModules>} */
        this.tints = new Map();
        /** @type {import("./stacks.js").Matches | null} */
        this.matches = null;
        this.matchIndex = -1;

        this.graph = new FlameGraph(tree, {
            lookOf: (stack, row) => this.lookOf(stack, row),
            describe: (stack) => this.describe(stack),
        });
        this.search = searchBox("Search functions", (text) => this.find(text));
        this.found = element("span", { class: "found", role: "status" });
        this.legend = element("div", "legend");
        this.remark = element("span", "remark");
        this.reset = button("Reset zoom", () => {
            this.graph.root.focus(); // a button that is disabled loses the focus
            this.graph.zoomTo(EMPTY_STACK);
        });
        this.frame = element("div", { class: "frame-figures", "aria-live": "polite" });
        this.described = -1;
        this.paths = element("div", "shortcuts changed-paths");
        this.root = element("div", "flame-view",
            element("div", "toolbar", this.search, this.found, element("span", "spacer"),
                ...this.widthSwitcher(), this.reset),
            this.paths,
            element("div", "card", this.frame, this.graph.root,
                element("div", "card-foot", this.legend, this.remark)));
        this.root.addEventListener("keydown", (event) => this.press(event));
    }

    widthSwitcher() {
        const choose = (/** @type {number} */ index) => {
            this.widths = WIDTHS[index];
            this.weigh();
        };

        return this.tree.calls.old
            ? [element("span", "remark", "Width"), switcher("Width", WIDTHS, 0, choose)]
            : [];
    }

    /**
     * @param {number} cost
     * @param {string} argument A function to search for, if any.
     */
    async show(cost, argument) {
        const { tree } = this;

        if (this.cost < 0) {
            const instructions = await unpackSeries(tree.packed.functions.self[0]);

            this.tints = tintModules(tree.modules, instructions.now);
        }
        if (cost !== this.cost) {
            this.self = await unpackSeries(tree.packed.stacks.self[cost]);
            this.inclusive = deriveSeries(this.self, (self) => withDescendants(tree, self));
            this.cost = cost;
        }
        fill(this.legend, this.self.old ? changeLegend() : moduleLegend(tree, this.tints));
        this.listChangedPaths();
        this.weigh();

        const name = tree.names[parseInt(argument, 10)];
        if (name !== undefined) {
            this.search.value = name;
            this.graph.zoom = EMPTY_STACK;
            this.highlight(findMatches(tree, (other) => other === name));
        }
    }

    /** They were chosen by instructions, and say little about other costs. */
    listChangedPaths() {
        const { tree, graph } = this;
        const stacks = this.cost ? [] : tree.packed.changedPaths;
        const paths = stacks.map((end) =>
            pathTo(tree, end).slice(1).map((at) => frameName(tree, at)));
        const buttons = stacks.map((stack, i) => {
            const change = changeAt(this.inclusive, stack);
            const names = distinctEnd(paths[i], paths);
            const label = element("span", { title: names.join(" › ") },
                element("span", trend(change), `${signed(change)} `), names.join(" › "));

            return button(label, () => {
                graph.root.focus();
                graph.select(stack);
            });
        });

        fill(this.paths, buttons);
    }

    /** Sets the widths. Those for change add up what grew and what shrank, lest they cancel. */
    weigh() {
        const { tree, self, inclusive } = this;

        if (this.widths === "change") {
            const changes = self.now.map((_, stack) => magnitude(changeAt(self, stack)));

            this.graph.weights = withDescendants(tree, changes);
        } else {
            this.graph.weights = (this.widths === "old" && inclusive.old) || inclusive.now;
        }
        this.described = -1;
        this.highlight(this.matches);
    }

    /** @param {string} text */
    find(text) {
        this.highlight(text ? findMatches(this.tree, matcherFor(text)) : null);
    }

    /** @param {import("./stacks.js").Matches | null} matches */
    highlight(matches) {
        this.matches = matches;
        this.matchIndex = -1;
        this.graph.leadsToMatch = matches && matches.leadsTo;
        fill(this.found, [matches && this.summarise(matches)]);
        this.graph.update();
    }

    /** @param {import("./stacks.js").Matches} matches */
    summarise({ functions, outermost }) {
        const { now, old, title } = this.inclusive;
        /** @param {BigUint64Array} costs */
        const matched = (costs) => outermost.reduce((sum, stack) => sum + costs[stack], 0n);
        const found = counted(functions.filter(Boolean).length, "function");
        const sum = matched(now);

        if (!outermost.length) return "No match";
        if (old) return `${found}: ${signed(sum - matched(old))} ${title}`;
        return `${found}: ${grouped(sum)} ${title} (${percent(sum, now[EMPTY_STACK]) || "0%"})`;
    }

    /** @param {number} step */
    goToMatch(step) {
        const { weights } = this.graph;
        const stacks = (this.matches ? this.matches.outermost : [])
            .filter((stack) => weights[stack])
            .sort((one, other) => largestFirst(weights[one], weights[other]));

        if (!stacks.length) return;
        this.matchIndex = (Math.max(this.matchIndex, -step) + step + stacks.length) % stacks.length;
        this.graph.root.focus();
        this.graph.select(stacks[this.matchIndex]);
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const { selected } = this.graph;

        if (hasModifier(event)) return;
        if (event.target === this.search) {
            if (event.key === "Enter") this.goToMatch(1);
        } else if (event.key === "n" || event.key === "N") {
            this.goToMatch(event.key === "n" ? 1 : -1);
        } else if (event.key === "c" && selected !== EMPTY_STACK) {
            location.hash = `functions/${this.tree.frames[selected]}`;
        }
    }

    /**
     * @param {number} stack
     * @param {number} row
     * @returns {import("./flame_paint.js").Look}
     */
    lookOf(stack, row) {
        const { tree, graph, inclusive, matches } = this;
        const { hiddenCallers, zoomRow } = graph.layout;
        const change = changeAt(inclusive, stack);
        const isFaded = matches ? !matches.functions[tree.frames[stack]] : row < zoomRow;
        const colour = inclusive.old
            ? changeColour(inclusive, stack)
            : moduleColour(tree, this.tints, stack);
        let label = frameName(tree, stack);

        if (change) label = `${change > 0n ? "▲" : "▼"} ${label}`;
        if (!row && hiddenCallers) label += `  ⋯  ${counted(hiddenCallers, "frame")}  ⋯`;
        return {
            label,
            colour: isFaded ? fadedColour() : colour,
            isFaded,
            isHatched: change < 0n && !isFaded,
            isOutlined: stack === graph.hovered || (stack === graph.selected && row > 0),
        };
    }

    /** @param {number} stack */
    describe(stack) {
        const { tree, inclusive, graph } = this;
        const total = inclusive.now[EMPTY_STACK];
        const name = frameName(tree, stack);
        const link = { href: `#functions/${tree.frames[stack]}`, title: name };
        const isAll = stack === EMPTY_STACK;

        this.reset.disabled = graph.zoom === EMPTY_STACK;
        fill(this.remark, [this.remarkOnGraph()]);
        if (stack === this.described) return;
        this.described = stack;
        fill(this.frame, [
            element("div", "subject",
                isAll ? element("span", "name", "All stacks") : element("a", link, name),
                element("span", "place",
                    isAll ? counted(tree.parents.length - 1, "distinct stack")
                        : tree.modules[tree.frames[stack]])),
            !isAll && seriesFigure("calls", tree.calls, stack, 0n),
            !isAll && seriesFigure("self", this.self, stack, total),
            seriesFigure(isAll ? inclusive.title : "inclusive", inclusive, stack, total),
        ]);
    }

    remarkOnGraph() {
        const { layout, weights } = this.graph;

        if (!weights[EMPTY_STACK]) {
            return this.widths === "change" ? "No stack changed." : "Nothing was counted.";
        }
        if (layout.isCut) return `Zoom in to see below these ${grouped(MOST_ROWS)} rows.`;
        return "Click a frame to zoom in. Faint blocks hold frames too narrow to draw.";
    }
}
