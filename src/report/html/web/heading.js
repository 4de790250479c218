// The top of the page: what was run or compared, the total, and all reasons to doubt it.
import { element, fill, visible } from "./dom.js";
import { counted, grouped, relativeChange, signed, trend } from "./numbers.js";

/**
 * @param {HTMLElement} heading
 * @param {string} title
 * @param {import("./dom.js").Content[]} facts
 */
function setHeading(heading, title, facts) {
    document.title = visible(`xtrace: ${title}`);
    fill(heading, [
        element("h1", { title }, title),
        element("ul", "facts", ...facts.map((fact) => !!fact && element("li", {}, fact))),
    ]);
}

/** @param {import("./data.js").Run} run */
function factsOfRun(run) {
    return [
        element("strong", {}, counted(BigInt(run.instructions), "instruction")),
        !run.complete &&
            element("strong", "warning", "incomplete: part of the run was not counted"),
        run.undecoded !== "0" &&
            element("strong", "warning", `${grouped(BigInt(run.undecoded))} undecoded`),
        run.runs !== "1" && counted(BigInt(run.runs), "run"),
        counted(BigInt(run.threads), "thread"),
        counted(BigInt(run.processes), "process", "processes"),
        run.exit,
        `${run.engine} engine`,
        run.filters && `counted with ${run.filters}`,
    ];
}

/** @param {import("./data.js").Comparison} comparison */
function factsOfComparison(comparison) {
    const [old, now] = [BigInt(comparison.old), BigInt(comparison.now)];

    return [
        element("strong", trend(now - old),
            old === now ? "No change in instructions" : `${signed(now - old)} instructions`),
        relativeChange(old, now),
        `${grouped(old)} → ${grouped(now)}`,
    ];
}

/**
 * @param {HTMLElement} heading
 * @param {import("./data.js").PageData} data
 */
export function showHeading(heading, { run, comparison, calls }) {
    const folding = !!calls && calls.isFolded && element("strong", "warning",
        "too many stacks: recursion is folded, but totals and functions are exact");

    if (run) setHeading(heading, run.command, [...factsOfRun(run), folding]);
    if (comparison) {
        setHeading(heading, `${comparison.oldPath} → ${comparison.newPath}`,
            [...factsOfComparison(comparison), folding]);
    }
}
