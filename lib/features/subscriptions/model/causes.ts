// Who answers for a failed delivery, by its cause. Its destination answers for any that is not here.

export const OF_TASK = ["render-failed", "render-timeout", "bad-report", "report-too-large"];
/** The report of a `forEach`. */
export const OF_LIST = ["list-failed", "bad-list", "list-too-long", "columns-unused", "bad-row", "row-gone"];
export const OF_ENGINE = ["killed", "node-lost"];
