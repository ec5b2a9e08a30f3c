/** The built-in task of every saved report. A job's concurrency key is the id of its report. */
export const SAVED_TASK = "signalbox.saved-report";
/** The built-in task by which a console has a worker run a report. */
export const PREVIEW_TASK = "signalbox.preview";
