// Building elements. Strings become text nodes, and nothing is ever parsed as HTML.

/** @typedef {Node | string | null | false} Content Null and false stand for nothing. */

// Controls other than tab, and the characters that would reorder the text around them.
// eslint-disable-next-line no-control-regex
const INVISIBLE = /[\0-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/**
 * Text with its control characters spelt out.
 * @param {string} text
 */
export function visible(text) {
    return text.replace(INVISIBLE, (character) => {
        const digits = character.charCodeAt(0).toString(16);

        return digits.length > 2 ? `\\u{${digits}}` : `\\x${digits.padStart(2, "0")}`;
    });
}

/**
 * Replaces what an element holds.
 * @param {Element} parent
 * @param {Content[]} contents
 */
export function fill(parent, contents) {
    parent.replaceChildren();
    for (const content of contents) {
        if (content) parent.append(typeof content === "string" ? visible(content) : content);
    }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes A string is the class.
 * @param {Content[]} contents
 */
export function element(tag, attributes = {}, ...contents) {
    const made = document.createElement(tag);
    const named = typeof attributes === "string" ? { class: attributes } : attributes;

    for (const [name, value] of Object.entries(named)) made.setAttribute(name, visible(value));
    fill(made, contents);
    return made;
}

/**
 * An element of page.html.
 * @param {string} id
 */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Content} label
 * @param {() => void} press
 */
export function button(label, press, className = "") {
    const made = element("button", { type: "button", class: className }, label);

    made.addEventListener("click", press);
    return made;
}

/**
 * @param {string} label
 * @param {(text: string) => void} change
 */
export function searchBox(label, change) {
    const attributes = { type: "search", placeholder: label, "aria-label": label };
    const box = element("input", { ...attributes, spellcheck: "false" });

    box.addEventListener("input", () => change(box.value));
    return box;
}

/**
 * A test for names that hold a text, in any case.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
export function matcherFor(text) {
    const wanted = text.toLowerCase();

    return (name) => visible(name).toLowerCase().includes(wanted);
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} label
 * @param {string[]} choices
 * @param {number} first
 * @param {(index: number) => void} choose
 */
export function switcher(label, choices, first, choose) {
    const group = element("div", { class: "switcher", role: "group", "aria-label": label });
    /** @param {number} chosen */
    const mark = (chosen) => {
        [...group.children].forEach((choice, index) => {
            choice.setAttribute("aria-pressed", `${index === chosen}`);
        });
    };

    choices.forEach((choice, index) => {
        group.append(button(choice, () => {
            mark(index);
            choose(index);
        }));
    });
    mark(first);
    return group;
}

/**
 * A piece of a bar, as wide as a fraction of its parent.
 * @param {string} className
 * @param {number} fraction
 */
export function segment(className, fraction) {
    const made = element("span", fraction > 0 ? `segment ${className}` : "");

    made.style.width = `${100 * Math.min(fraction, 1)}%`;
    return made;
}

/** @param {string} text */
export function notice(text) {
    return element("p", { class: "notice", role: "note" }, text);
}

export function isDark() {
    return document.documentElement.dataset.theme === "dark";
}

/**
 * Whether a key is meant for the browser.
 * @param {KeyboardEvent} event
 */
export function hasModifier(event) {
    return event.ctrlKey || event.altKey || event.metaKey;
}
