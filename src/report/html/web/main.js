// Starts the page, and switches between its views. The address ends in #VIEW or #VIEW/ARGUMENT, so
// that the browser's Back button works.
import { BreakdownsView } from "./breakdowns_view.js";
import { byId, element, fill, hasModifier, isDark, notice } from "./dom.js";
import { FlameView } from "./flame_view.js";
import { FunctionsView } from "./functions_view.js";
import { showHeading } from "./heading.js";
import { ReportsView } from "./reports_view.js";
import { SourceView } from "./source_view.js";
import { unpackCallTree } from "./stacks.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} root
 * @property {string[]} costs The titles of what it can count, if it shows one thing at a time.
 * @property {(cost: number, argument: string) => Promise<void>} show
 *
 * @typedef {{id: string, title: string, create: () => View, view?: View}} Tab
 */

/**
 * Those for which there is something to show.
 * @param {import("./data.js").PageData} data
 * @returns {Promise<Tab[]>}
 */
async function tabsFor(data) {
    const { breakdowns, sources = [], counters = [], counterChanges = [] } = data;
    const tree = data.calls && await unpackCallTree(data.calls);
    const byLine = breakdowns.find(({ key }) => key === "line");
    /** @type {Tab[]} */
    const tabs = [];
    /** @type {(id: string, title: string, create: () => View) => number} */
    const add = (id, title, create) => tabs.push({ id, title, create });

    if (tree) {
        add("flames", "Flame graph", () => new FlameView(tree));
        add("functions", "Functions", () => new FunctionsView(tree));
    }
    if (byLine && sources.length) add("source", "Source", () => new SourceView(sources, byLine));
    if (counters.length || counterChanges.length) {
        add("reports", "Reports", () => new ReportsView(data));
    }
    if (breakdowns.length) add("breakdowns", "Breakdowns", () => new BreakdownsView(breakdowns));
    return tabs;
}

/** @param {unknown} error */
function showFailure(error) {
    fill(byId("views"), [notice(`This browser cannot show the report: ${error}`)]);
    byId("views").setAttribute("aria-busy", "false");
    console.error(error);
}

class Page {
    /** @param {Tab[]} tabs */
    constructor(tabs) {
        this.tabs = tabs;
        this.cost = ""; // the title of the one that the reader chose
        this.place = { tab: tabs[0], argument: "" };
        this.work = Promise.resolve();
        this.picker = /** @type {HTMLSelectElement} */ (byId("cost"));

        fill(byId("tabs"), tabs.map(({ id, title }) => element("a", { href: `#${id}` }, title)));
        this.picker.addEventListener("change", () => {
            this.cost = this.picker.value;
            this.refresh();
        });
        window.addEventListener("hashchange", () => this.navigate());
        window.addEventListener("themechange", () => this.refresh());
        document.addEventListener("keydown", (event) => this.press(event));
    }

    navigate() {
        const [id, argument = ""] = location.hash.slice(1).split("/");
        // Source is never the first view, as it may have only libraries' lines with no text.
        const first = this.tabs[Number(this.tabs[0].id === "source")];

        this.place = { tab: this.tabs.find((tab) => tab.id === id) || first, argument };
        this.refresh();
    }

    /** Views unpack their data as they are shown, so requests wait for their turn. */
    refresh() {
        const { tab, argument } = this.place;
        const views = byId("views");
        const work = this.work.then(() => this.show(tab, argument)).catch(showFailure).then(() => {
            if (work === this.work) views.setAttribute("aria-busy", "false");
        });

        views.setAttribute("aria-busy", "true");
        this.work = work;
        this.place.argument = "";
    }

    /**
     * @param {Tab} tab
     * @param {string} argument
     */
    async show(tab, argument) {
        const view = tab.view || tab.create();
        const cost = Math.max(view.costs.indexOf(this.cost), 0);
        const isOther = !view.root.isConnected;

        tab.view = view;
        [...byId("tabs").children].forEach((link, index) => {
            link.setAttribute("aria-current", this.tabs[index] === tab ? "page" : "false");
        });
        if (isOther) {
            fill(this.picker, view.costs.map((title) => element("option", {}, title)));
            this.picker.selectedIndex = cost;
            byId("cost-picker").hidden = view.costs.length < 2;
            fill(byId("views"), [view.root]);
        }
        await view.show(cost, argument);

        // The keys that follow should reach the view, unless the reader is at another control.
        const target = view.root.querySelector(".flames, tbody a[tabindex='0']");
        if (isOther && document.activeElement === document.body && target instanceof HTMLElement) {
            target.focus();
        }
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const tab = /^[1-9]$/.test(event.key) && this.tabs[Number(event.key) - 1];
        const search = byId("views").querySelector("input");
        const target = /** @type {Element} */ (event.target);

        if (hasModifier(event) || target.closest("input, dialog")) return;
        if (tab) {
            location.hash = tab.id;
        } else if (event.key === "/" && search) {
            search.select();
            search.focus();
            event.preventDefault();
        } else if (event.key === "?") {
            byId("help-button").click();
        }
    }
}

/** @param {boolean} dark */
function setTheme(dark) {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    fill(byId("theme-button"), [dark ? "Light" : "Dark"]);
    window.dispatchEvent(new Event("themechange"));
}

async function start() {
    const preference = matchMedia("(prefers-color-scheme: dark)");
    const help = /** @type {HTMLDialogElement} */ (byId("help"));
    /** @type {import("./data.js").PageData} */
    const data = JSON.parse(byId("data").textContent || "");

    setTheme(preference.matches);
    preference.addEventListener("change", () => setTheme(preference.matches));
    byId("theme-button").addEventListener("click", () => setTheme(!isDark()));
    byId("help-button").addEventListener("click", () => help.showModal());
    byId("help-close").addEventListener("click", () => help.close());
    showHeading(byId("heading"), data);

    const tabs = await tabsFor(data);
    if (tabs.length) {
        new Page(tabs).navigate();
    } else {
        fill(byId("views"), [element("p", "remark", "This report has only the total.")]);
        byId("views").setAttribute("aria-busy", "false");
    }
}

start().catch(showFailure);
