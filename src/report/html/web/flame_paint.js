// Draws the rows of a flame graph that are in sight.
import { isDark, visible } from "./dom.js";
import { ROW_HEIGHT } from "./flame_layout.js";

/**
 * @typedef {import("./flame_layout.js").Layout} Layout
 * @typedef {import("./flame_layout.js").Box} Box
 *
 * @typedef {object} Look How a frame is drawn.
 * @property {string} label
 * @property {string} colour
 * @property {boolean} isHatched
 * @property {boolean} isFaded
 * @property {boolean} isOutlined
 */

const FONT_SIZE = 12;
const PADDING = 5;

/** @param {CanvasRenderingContext2D} context */
function hatching(context) {
    const tile = Object.assign(document.createElement("canvas"), { width: 7, height: 7 });
    const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));

    pen.fillStyle = isDark() ? "rgb(0 0 0 / 40%)" : "rgb(255 255 255 / 65%)";
    for (let i = 0; i < tile.width; i++) pen.fillRect(i, tile.height - 1 - i, 1, 1);
    return /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
}

/**
 * As much of a label as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} label
 * @param {number} room
 */
function shortened(context, label, room) {
    const text = visible(label.slice(0, room));
    const width = context.measureText(text).width;

    if (width <= room) return text;

    let length = Math.floor((text.length * room) / width);
    while (length > 1 && context.measureText(`${text.slice(0, length)}…`).width > room) length--;
    return length > 1 ? `${text.slice(0, length)}…` : "";
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {{text: string, faint: string, hatch: CanvasPattern}} inks
 * @param {Box} box
 * @param {number} top
 * @param {Look} look
 */
function paintBox(context, inks, box, top, look) {
    const left = Math.round(box.left);
    const width = Math.max(Math.round(box.left + box.width) - left - 1, 1);
    const height = ROW_HEIGHT - 1;

    for (const fill of look.isHatched ? [look.colour, inks.hatch] : [look.colour]) {
        context.fillStyle = fill;
        context.fillRect(left, top, width, height);
    }
    if (width > 4 * PADDING) {
        const label = shortened(context, look.label, width - 2 * PADDING);

        context.fillStyle = look.isFaded ? inks.faint : inks.text;
        context.fillText(label, left + PADDING, top + ROW_HEIGHT / 2);
    }
    if (look.isOutlined) context.strokeRect(left + 1, top + 1, Math.max(width - 2, 1), height - 2);
}

/**
 * @param {HTMLCanvasElement} canvas It covers the part of the graph that is in sight.
 * @param {Layout} layout
 * @param {number} scrollTop
 * @param {(stack: number, row: number) => Look} lookOf
 */
export function paintFlames(canvas, layout, scrollTop, lookOf) {
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(canvas);
    const faint = style.getPropertyValue("--faint");
    const inks = { text: style.color, faint, hatch: hatching(context) };
    const end = Math.min(layout.rows.length, (scrollTop + canvas.clientHeight) / ROW_HEIGHT);

    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `${FONT_SIZE}px ${style.fontFamily}`;
    context.textBaseline = "middle";
    context.strokeStyle = inks.text;
    context.lineWidth = 2;
    for (let row = Math.max(Math.floor(scrollTop / ROW_HEIGHT), 0); row < end; row++) {
        const top = row * ROW_HEIGHT - Math.round(scrollTop);

        for (const box of layout.rows[row]) {
            paintBox(context, inks, box, top, lookOf(box.stack, row));
        }
        context.fillStyle = style.getPropertyValue("--line");
        for (const { left, width } of layout.remainders[row]) {
            context.fillRect(Math.round(left), top, Math.round(width) - 1, ROW_HEIGHT - 1);
        }
        context.fillStyle = style.getPropertyValue("--accent");
        for (const box of layout.slivers[row]) {
            context.fillRect(Math.floor(box.left), top, 1, ROW_HEIGHT - 1);
        }
    }
}
