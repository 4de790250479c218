// A flame graph that scrolls, zooms and takes keys. Callers lie above their callees.
import { element, hasModifier } from "./dom.js";
import { ROW_HEIGHT, childrenOf, layOut, rowOf, stackAt } from "./flame_layout.js";
import { paintFlames } from "./flame_paint.js";
import { EMPTY_STACK } from "./stacks.js";

/**
 * @typedef {import("./stacks.js").CallTree} CallTree
 *
 * @typedef {object} FlameOwner
 * @property {(stack: number, row: number) => import("./flame_paint.js").Look} lookOf
 * @property {(stack: number) => void} describe Told of the frame under the pointer, or else of the
 *     selected one, whenever the graph is drawn.
 */

export class FlameGraph {
    /**
     * @param {CallTree} tree
     * @param {FlameOwner} owner
     */
    constructor(tree, owner) {
        this.tree = tree;
        this.owner = owner;
        this.weights = new BigUint64Array(tree.parents.length);
        /** @type {Uint8Array | null} */
        this.leadsToMatch = null;
        this.zoom = EMPTY_STACK;
        this.selected = EMPTY_STACK;
        this.hovered = -1;
        this.layout = layOut(tree, this.weights, this.zoom, 0, null);

        this.canvas = element("canvas");
        this.extent = element("div", {}, this.canvas);
        this.root = element("div", {
            class: "flames",
            tabindex: "0",
            role: "application",
            "aria-label": "Flame graph. Arrow keys select a frame, and Enter zooms in.",
        }, this.extent);
        this.listen();
    }

    listen() {
        /** @param {MouseEvent} event */
        const stackUnder = ({ offsetX, offsetY }) =>
            stackAt(this.layout, offsetX, offsetY + this.root.scrollTop);

        this.canvas.addEventListener("mousemove", (event) => this.hover(stackUnder(event)));
        this.canvas.addEventListener("mouseleave", () => this.hover(-1));
        this.canvas.addEventListener("click", (event) => {
            if (stackUnder(event) >= 0) this.zoomTo(stackUnder(event));
        });
        this.root.addEventListener("scroll", () => this.paint());
        this.root.addEventListener("keydown", (event) => {
            if (!hasModifier(event) && this.press(event.key)) event.preventDefault();
        });
        new ResizeObserver(() => this.update()).observe(this.root);
    }

    /** To be called when `weights` or `leadsToMatch` has changed. */
    update() {
        const { tree, weights } = this;

        if (!this.root.clientWidth) return;
        while (this.zoom !== EMPTY_STACK && !weights[this.zoom]) {
            this.zoom = tree.parents[this.zoom];
        }
        this.layout = layOut(tree, weights, this.zoom, this.root.clientWidth, this.leadsToMatch);
        this.extent.style.height = `${this.layout.rows.length * ROW_HEIGHT}px`;
        this.canvas.style.height =
            `${Math.min(this.root.clientHeight, this.layout.rows.length * ROW_HEIGHT)}px`;
        if (!weights[this.selected]) this.selected = this.zoom;
        this.paint();
    }

    paint() {
        paintFlames(this.canvas, this.layout, this.root.scrollTop, this.owner.lookOf);
        this.owner.describe(this.hovered >= 0 ? this.hovered : this.selected);
    }

    /** @param {number} stack Or -1. */
    hover(stack) {
        if (stack === this.hovered) return;
        this.hovered = stack;
        this.canvas.style.cursor = stack >= 0 ? "pointer" : "";
        this.paint();
    }

    /** @param {number} stack */
    zoomTo(stack) {
        this.zoom = this.selected = stack;
        this.hovered = -1;
        this.root.scrollTop = 0;
        this.update();
    }

    /**
     * Brings a frame into sight, zooming if that takes it.
     * @param {number} stack
     */
    select(stack) {
        if (!this.weights[stack]) return; // as a new frame has none among the old widths
        for (const zoom of [this.tree.parents[stack], stack]) {
            if (rowOf(this.layout, stack) < 0) this.zoomTo(zoom);
        }

        const top = rowOf(this.layout, stack) * ROW_HEIGHT;
        const least = top + ROW_HEIGHT - this.root.clientHeight;

        this.selected = stack;
        this.hovered = -1;
        this.root.scrollTop = Math.max(least, Math.min(this.root.scrollTop, top));
        this.paint();
    }

    /**
     * The frame beside the selected one: a sibling, however narrow, or else the next in its row.
     * @param {number} step
     */
    beside(step) {
        const { tree, selected, layout } = this;
        const index = rowOf(layout, selected);

        if (index <= layout.zoomRow && selected !== this.zoom) return selected;
        if (selected === EMPTY_STACK) return selected;

        const siblings = childrenOf(tree, this.weights, tree.parents[selected]);
        const row = layout.rows[index].map((box) => box.stack);

        return siblings[siblings.indexOf(selected) + step] || row[row.indexOf(selected) + step] ||
            selected;
    }

    /** The widest callee of the selected frame; or above the zoom, the one that leads to it. */
    below() {
        const index = rowOf(this.layout, this.selected);

        if (index >= 0 && index < this.layout.zoomRow) return this.layout.rows[index + 1][0].stack;
        return childrenOf(this.tree, this.weights, this.selected)[0] || this.selected;
    }

    /**
     * Returns whether the key means anything here.
     * @param {string} key
     */
    press(key) {
        /** @type {Record<string, () => void>} */
        const actions = {
            ArrowLeft: () => this.select(this.beside(-1)),
            ArrowRight: () => this.select(this.beside(1)),
            ArrowUp: () => this.select(this.tree.parents[this.selected]),
            ArrowDown: () => this.select(this.below()),
            Enter: () => this.zoomTo(this.selected),
            Backspace: () => this.zoomTo(this.tree.parents[this.zoom]),
            Escape: () => this.zoomTo(EMPTY_STACK),
        };

        if (key in actions) actions[key]();
        return key in actions;
    }
}
